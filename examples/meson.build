subdir('server')
subdir('bridge')
subdir('ctl')
