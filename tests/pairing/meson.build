pairing_measure = executable('measure', 'measure.c', dependencies: nmreplay_dep)
test(
  'pairing',
  find_program('run'),
  args: [pairing_measure, meson.current_build_dir() / 'work'],
  protocol: 'tap',
  timeout: 600,
  suite: 'jvm',
)
