sweep = executable('sweep', 'sweep.c', dependencies: nmreplay_dep)
