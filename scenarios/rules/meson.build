sources += files(
  'check.c',
  'collectors/unhealed.c',
  'poll.c',
)
sources += files(
  'barrier.c',
  'barrier_accesses.c',
  'barrier_sites.c',
)
subdir('collectors')
