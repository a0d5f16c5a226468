sources += files('cpu.c', 'disassemble.c', 'instruction.c')
