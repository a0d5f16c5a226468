sources += files('arena.c', 'buffer.c', 'error.c', 'map.c', 'text.c')
