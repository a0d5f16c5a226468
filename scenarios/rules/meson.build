sources += files(
  'annotation.c',
  'bounds.c',
  'check.c',
  'frame/clobbers.c',
  'frame/frame.c',
  'null.c',
  'collectors/unhealed.c',
  'poll.c',
)
sources += files(
  'barrier.c',
  'barrier_accesses.c',
  'barrier_sites.c',
)
subdir('collectors')
