# The JDK is looked for when the test runs, so the build needs none.
jvm_driver = executable('jvm_driver', 'driver.c', dependencies: nmreplay_dep)
test(
  'jvm',
  find_program('run'),
  args: [nmreplay, jvm_driver, meson.current_build_dir() / 'work'],
  protocol: 'tap',
  suite: 'jvm',
  priority: 1,
  timeout: 900,
)
