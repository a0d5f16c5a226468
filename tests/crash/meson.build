test(
  'crash',
  import('python').find_installation(),
  args: [files('test_logs.py'), nmreplay],
  env: test_env,
  timeout: 300,
  suite: 'unit',
)

test(
  'crash_jvm',
  find_program('run'),
  args: [nmreplay, meson.current_build_dir() / 'work'],
  protocol: 'tap',
  suite: 'jvm',
  timeout: 600,
)
