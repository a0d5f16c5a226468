sweep = executable('sweep', 'sweep.c', dependencies: nmreplay_dep)
test(
  'sweep',
  find_program('sweep.sh'),
  args: [sweep],
  protocol: 'tap',
  timeout: 600,
  suite: ['jvm', 'rules'],
)
oop_map_survey = executable('oop_map_survey', 'oop_map_survey.c', dependencies: nmreplay_dep)

test(
  'setter-faults',
  import('python').find_installation(),
  args: [files('setter_faults.py'), nmreplay],
  suite: 'unit',
)
unit_tests += {'rules_colours': files('test_colours.c', '../read/reading.c')}
test('cards', nmreplay, args: ['test', files('cards.lua')], suite: 'unit')
moved = executable('moved', 'moved.c', dependencies: nmreplay_dep)
test('segment-maps', find_program('segment_maps.sh'), args: [nmreplay], suite: 'unit')
test(
  'oop-maps',
  find_program('oop_maps.sh'),
  args: [oop_map_survey, moved],
  protocol: 'tap',
  timeout: 600,
  suite: 'jvm',
)
test('oop-map-listings', nmreplay, args: ['test', files('oop_maps.lua')], suite: 'unit')
unit_tests += {'rules_load_barriers': files('test_load_barriers.c', '../read/reading.c')}

test('rules', nmreplay, args: ['test', meson.current_source_dir() / 'scripts'], suite: 'unit')
test(
  'findings',
  import('python').find_installation(),
  args: [files('test_findings.py'), nmreplay],
  suite: 'unit',
)
