cli_sources += files('format.c', 'json.c', 'junit.c', 'plain.c', 'search.c', 'tap.c', 'test.c')
