sources += files(
  'classes.c',
  'field_names.c',
  'image.c',
  'shapes.c',
)
