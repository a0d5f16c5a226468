loop_survey = executable('loop_survey', 'survey.c', dependencies: nmreplay_dep)
test(
  'loops',
  nmreplay,
  args: ['test', files('polls.lua')],
  timeout: 300,
  suite: 'unit',
)
test(
  'loops_jvm',
  find_program('run'),
  args: [nmreplay, loop_survey, meson.current_build_dir() / 'work'],
  protocol: 'tap',
  suite: 'jvm',
  timeout: 600,
)
