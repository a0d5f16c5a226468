sources += files('case.c', 'document.c', 'result.c', 'source.c')
