sources += files(
  'build.c',
  'fields.c',
  'heap.c',
  'invent.c',
  'names.c',
  'snapshot.c',
  'strings.c',
  'touch.c',
)
