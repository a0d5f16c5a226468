cli_sources += files(
  'command.c',
  'crash.c',
  'findings.c',
  'inputs.c',
  'json.c',
  'list.c',
  'main.c',
  'outcome.c',
  'output.c',
  'phrases.c',
  'reproduce.c',
  'run.c',
  'show.c',
  'subject.c',
  'trace.c',
)
subdir('test')
