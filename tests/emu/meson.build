unit_tests += {
  'decode': files('test_decode.c'),
  'hardware': files('float_sample.c', 'native.c', 'sample.c', 'test_hardware.c'),
  'machine': files('rig.c', 'test_machine.c'),
  'memory': files('test_memory.c'),
}
