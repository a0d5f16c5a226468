subdir('json')
subdir('lua')
