unit_tests += {'scenario': files('test_scenario.c')}

foreach name, folder : {
  'scenario_api': meson.current_source_dir() / 'scripts',
  'scenario_examples': meson.project_source_root() / 'scenarios/examples',
}
  test(name, nmreplay, args: ['test', folder], timeout: 300, suite: 'unit')
endforeach

test(
  'scenario_reference',
  find_program('reference.sh'),
  args: nmreplay,
  timeout: 300,
  suite: 'unit',
)

test(
  'scenario_command',
  import('python').find_installation(),
  args: [files('test_command.py'), nmreplay],
  env: test_env,
  timeout: 300,
  suite: 'unit',
)
