# These run the built command, so they are registered here and not through unit_tests.
cli_harness = static_library('cli_harness', 'harness.c', dependencies: [nmreplay_dep, cmocka])
openpty = cc.find_library('util', required: false)

foreach name : ['case', 'commands', 'partial', 'usage']
  test(
    'cli_' + name,
    executable(
      'test_' + name,
      'test_@0@.c'.format(name),
      link_with: cli_harness,
      dependencies: [nmreplay_dep, cmocka, openpty],
    ),
    env: test_env + {'NMREPLAY_COMMAND': nmreplay.full_path()},
    depends: nmreplay,
    timeout: 300,
    suite: 'unit',
  )
endforeach
