sources += files('banner.c', 'flattened.c', 'log.c', 'process.c', 'state.c')
