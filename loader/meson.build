subdir('read')
subdir('value')
subdir('analysis')
