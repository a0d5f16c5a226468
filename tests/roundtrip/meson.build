roundtrip = executable(
  'roundtrip',
  files('disassemblers.c', 'equivalence.c', 'roundtrip.c'),
  dependencies: nmreplay_dep,
)
test('roundtrip', find_program('run'), args: [roundtrip], protocol: 'tap', timeout: 600, suite: 'jvm')
