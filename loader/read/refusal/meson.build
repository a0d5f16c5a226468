sources += files('machine.c', 'refusal.c')
