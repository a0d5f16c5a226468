mutators = static_library(
  'mutators',
  ['excuses.c', 'faults.c', 'listing.c', 'mutate.c'],
  dependencies: nmreplay_dep,
)
mutation = executable(
  'mutation',
  ['hunt.c', 'mutation.c'],
  link_with: mutators,
  dependencies: nmreplay_dep,
)
test(
  'mutation',
  find_program('run'),
  args: [mutation, hsdis],
  protocol: 'tap',
  timeout: 600,
  suite: ['jvm', 'rules'],
)
