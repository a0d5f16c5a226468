unit_tests += {
  'hardware': files('native.c', 'sample.c', 'test_hardware.c'),
}
