# The JDK is looked for when the test runs, so the build needs none.
jvm_driver = executable('jvm_driver', 'driver.c', dependencies: nmreplay_dep)
# The JVM would not start with a sanitizer's runtime loaded this late.
hsdis = shared_module(
  'hsdis-amd64',
  'hsdis.c',
  name_prefix: '',
  dependencies: dependency('capstone', include_type: 'system'),
  override_options: ['b_sanitize=none'],
)
test(
  'jvm',
  find_program('run'),
  args: [nmreplay, jvm_driver, hsdis, meson.current_build_dir() / 'work'],
  protocol: 'tap',
  suite: 'jvm',
  priority: 1,
  timeout: 900,
)
