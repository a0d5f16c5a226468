sources += files('case.c', 'document.c', 'finding.c', 'result.c', 'source.c')
