unit_tests += {
  'avx512_integers': files('encode.c', 'rig.c', 'test_avx512_integers.c'),
  'avx512_masks': files('encode.c', 'rig.c', 'test_avx512_masks.c'),
  'avx512_permutes': files('encode.c', 'rig.c', 'test_avx512_permutes.c'),
  'decode': files('test_decode.c'),
  'float': files('float_sample.c', 'native.c', 'rig.c', 'sample.c', 'test_float.c'),
  'hardware': files('float_sample.c', 'native.c', 'sample.c', 'test_hardware.c', 'twin.c'),
  'machine': files('rig.c', 'test_machine.c'),
  'memory': files('test_memory.c'),
  'vector_accesses': files('encode.c', 'rig.c', 'test_vector_accesses.c'),
}
