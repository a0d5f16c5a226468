census = executable('census', 'census.c', dependencies: nmreplay_dep)
test(
  'census',
  find_program('run'),
  args: [census],
  protocol: 'tap',
  timeout: 600,
  suite: 'jvm',
)
