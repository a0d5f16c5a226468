subdir('json')
subdir('lua')
subdir('rules')
