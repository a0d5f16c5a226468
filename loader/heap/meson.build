sources += files(
  'build.c',
  'constants.c',
  'fields.c',
  'heap.c',
  'invent.c',
  'moves.c',
  'names.c',
  'placement.c',
  'snapshot.c',
  'strings.c',
  'touch.c',
)
