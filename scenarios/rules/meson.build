sources += files(
  'check.c',
)
