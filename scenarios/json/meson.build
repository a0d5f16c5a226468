sources += files('case.c', 'document.c', 'finding.c', 'loop.c', 'result.c', 'source.c')
