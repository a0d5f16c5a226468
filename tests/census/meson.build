census = executable('census', 'census.c', dependencies: nmreplay_dep)
test(
  'census',
  find_program('run'),
  args: [census, meson.current_build_dir() / 'work'],
  protocol: 'tap',
  timeout: 600,
  suite: 'jvm',
)
