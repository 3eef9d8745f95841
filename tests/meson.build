check_dep = dependency('check', required: get_option('tests'))
python = find_program('/usr/bin/python3', 'python3', required: get_option('tests'))
if not check_dep.found() or not python.found()
  if get_option('tests').auto()
    warning('The tests are left out: they need Check and Python.')
  endif
  subdir_done()
endif

subdir('support')

suites = ['api', 'os', 'crash', 'models', 'weak', 'fuzz', 'ship']
if build_examples or build_benchmarks
  suites += 'common'
endif
if build_examples
  suites += ['server', 'bridge', 'ctl', 'examples']
endif
if build_benchmarks
  suites += 'bench'
endif
foreach suite : suites
  subdir(suite)
endforeach
