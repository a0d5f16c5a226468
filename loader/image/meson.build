sources += files(
  'classes.c',
  'field_names.c',
  'image.c',
  'jvm_constants.c',
  'shapes.c',
)
