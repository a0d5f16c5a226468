cli_sources += files(
  'command.c',
  'crash.c',
  'inputs.c',
  'json.c',
  'list.c',
  'main.c',
  'outcome.c',
  'output.c',
  'phrases.c',
  'run.c',
  'show.c',
  'subject.c',
  'trace.c',
)
subdir('test')
