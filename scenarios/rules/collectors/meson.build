sources += files(
  'card_marking.c',
  'cards.c',
  'collector.c',
  'g1.c',
  'load_barriers.c',
  'satb.c',
  'stale_copies.c',
  'unhealed.c',
  'z_generational.c',
)
