sources += files(
  'check.c',
  'poll.c',
)
