subdir('json')
