sources += files('banner.c', 'log.c', 'process.c', 'state.c')
