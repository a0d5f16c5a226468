sources += files(
  'infer.c',
  'infer_collector.c',
  'infer_colours.c',
  'infer_headers.c',
  'infer_load_barriers.c',
  'infer_oops.c',
  'infer_thread.c',
  'profile.c',
  'traps.c',
)
