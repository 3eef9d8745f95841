check_dep = dependency('check', required: get_option('tests'))
if not check_dep.found()
  subdir_done()
endif

foreach suite : ['api', 'crash', 'models', 'fuzz', 'server', 'bridge', 'ctl', 'examples', 'bench', 'ship']
  subdir(suite)
endforeach
