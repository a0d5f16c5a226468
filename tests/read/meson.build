foreach name : ['program', 'hex', 'instructions', 'real_logs', 'text', 'opto', 'excerpts', 'index']
  unit_tests += {'read_' + name: files('test_' + name + '.c', 'reading.c')}
endforeach
foreach name : ['source', 'resaved', 'refusals']
  unit_tests += {'read_' + name: files('test_' + name + '.c', 'resave.c', 'reading.c')}
endforeach
