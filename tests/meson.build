# Each folder adds its cmocka programs to unit_tests, as name: sources.
cmocka = dependency('cmocka', include_type: 'system')
test_env = {'NMREPLAY_SOURCE': meson.project_source_root()}
unit_tests = {}

subdir('base')
subdir('emu')
subdir('read')
subdir('value')
subdir('replay')
subdir('rules')
subdir('scenarios')
subdir('answers')
subdir('barriers')
subdir('cli')
subdir('crash')
subdir('jvm')
subdir('loops')
subdir('mutation')
subdir('osr')
subdir('pairing')
subdir('census')
subdir('roundtrip')
subdir('bench')

foreach name, test_sources : unit_tests
  program = executable('test_' + name, test_sources, dependencies: [nmreplay_dep, cmocka])
  test(name, program, env: test_env, timeout: 300, suite: 'unit')
endforeach
