subdir('json')
subdir('lua')
subdir('rules')
subdir('search')
