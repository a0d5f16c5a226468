pairing_measure = executable('measure', 'measure.c', dependencies: nmreplay_dep)
