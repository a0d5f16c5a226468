sources += files(
  'parse.c',
  'place.c',
  'primitive.c',
  'print.c',
  'quoted.c',
  'scalar.c',
  'type.c',
  'utf8.c',
)
