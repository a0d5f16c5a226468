sources += files(
  'attribute.c',
  'copies.c',
  'drive.c',
  'nulls.c',
  'passage.c',
  'paths.c',
  'report.c',
  'spans.c',
  'survey.c',
)
