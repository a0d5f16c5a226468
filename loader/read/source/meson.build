sources += files(
  'batch.c',
  'bytes.c',
  'characters.c',
  'flattened.c',
  'lines.c',
  'shapes.c',
  'split.c',
  'unicode.c',
  'writers.c',
  'xml.c',
)
