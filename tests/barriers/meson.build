reach = executable('reach', 'reach.c', dependencies: nmreplay_dep)
