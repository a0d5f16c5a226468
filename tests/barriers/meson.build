reach = executable('reach', 'reach.c', dependencies: nmreplay_dep)

foreach name, classes : {
  'barriers_command': ['Example', 'Search', 'Copies'],
  'barriers_reference': ['Reference'],
}
  test(
    name,
    import('python').find_installation(),
    args: [files('test_command.py'), nmreplay, classes],
    env: test_env,
    timeout: 300,
    suite: 'unit',
  )
endforeach
