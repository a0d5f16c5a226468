unit_tests += {
  'value_literals': files('test_literals.c'),
  'value_places': files('test_places.c'),
  'value_round_trip': files('test_round_trip.c'),
}
