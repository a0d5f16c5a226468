sources += files(
  'annotation.c',
  'bounds.c',
  'check.c',
  'frame/clobbers.c',
  'frame/frame.c',
  'null.c',
  'oop_map/entries.c',
  'oop_map/omissions.c',
  'oop_map/oop_map.c',
  'poll.c',
)
sources += files(
  'barrier.c',
  'barrier_accesses.c',
  'barrier_sites.c',
)
subdir('collectors')
