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
