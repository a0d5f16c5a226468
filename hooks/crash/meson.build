sources += files(
  'base.c',
  'crash.c',
  'diagnose.c',
  'elsewhere.c',
  'execute.c',
  'guards.c',
  'memory.c',
  'path.c',
  'phrases.c',
  'position.c',
  'solve.c',
  'terms.c',
)
