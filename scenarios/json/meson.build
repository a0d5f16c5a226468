sources += files('barriers.c', 'case.c', 'document.c', 'finding.c', 'loop.c', 'result.c', 'source.c')
