sweep = executable('sweep', 'sweep.c', dependencies: nmreplay_dep)
oop_map_survey = executable('oop_map_survey', 'oop_map_survey.c', dependencies: nmreplay_dep)

test(
  'setter-faults',
  import('python').find_installation(),
  args: [files('setter_faults.py'), nmreplay],
  suite: 'unit',
)
unit_tests += {'rules_colours': files('test_colours.c', '../read/reading.c')}
test('cards', nmreplay, args: ['test', files('cards.lua')], suite: 'unit')
