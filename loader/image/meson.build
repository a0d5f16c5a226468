sources += files(
  'classes.c',
  'field_names.c',
  'image.c',
  'jvm_constants.c',
  'osr_frame.c',
  'shape_queries.c',
  'shapes.c',
)
