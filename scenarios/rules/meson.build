sources += files(
  'check.c',
  'collectors/unhealed.c',
  'poll.c',
)
