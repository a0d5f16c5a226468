test(
  'osr',
  find_program('run'),
  args: [nmreplay, meson.current_build_dir() / 'work'],
  protocol: 'tap',
  suite: 'jvm',
  timeout: 300,
)
