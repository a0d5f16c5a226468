embed = executable('embed_lua', 'embed.c', c_args: strict_args, native: true)

sources += custom_target(
  'lua_modules',
  input: files(
    'api/barriers.lua',
    'api/check.lua',
    'api/code.lua',
    'api/expect.lua',
    'api/findings.lua',
    'api/live.lua',
    'api/main.lua',
    'api/matchers.lua',
    'api/method.lua',
    'api/record.lua',
    'api/result.lua',
    'api/run.lua',
    'api/show.lua',
    'api/stdlib.lua',
    'api/values.lua',
    'api/verdict.lua',
  ),
  output: 'modules.c',
  command: [embed, '@OUTPUT@', '@INPUT@'],
)

sources += files(
  'barriers.c',
  'budget.c',
  'convert.c',
  'document.c',
  'live.c',
  'method.c',
  'order.c',
  'pattern.c',
  'result.c',
  'run.c',
  'sandbox.c',
  'script.c',
  'value.c',
  'verdict.c',
)
