sources += files(
  'card_marking.c',
  'cards.c',
  'collector.c',
  'g1.c',
  'satb.c',
  'z_generational.c',
)
