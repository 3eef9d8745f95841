check_dep = dependency('check', required: get_option('tests'))
python = find_program('/usr/bin/python3', 'python3', required: get_option('tests'))
if not check_dep.found() or not python.found()
  if get_option('tests').auto()
    warning('The tests are left out: they need Check and Python.')
  endif
  subdir_done()
endif

subdir('support')

suites = ['api', 'os', 'crash', 'models', 'weak', 'fuzz', 'layers', 'ship']
if build_examples or build_benchmarks
  suites += 'common'
endif
if build_examples
  suites += ['server', 'bridge', 'ctl', 'examples', 'postgres']
endif
if build_benchmarks
  suites += 'bench'
endif

# A folder with Python tests adds itself here, with the files of this build that they use:
#   pytest_suites += {'ctl': {'nudgectl': nudgectl}}
# pytest then finds its test_*.py, and a test gets the path with built('nudgectl').
pytest_suites = {}
foreach suite : suites
  subdir(suite)
endforeach

pytest = find_program('/usr/bin/pytest', 'pytest', required: false)
built_files = {}
foreach suite, targets : pytest_suites
  needed = []
  foreach name, target : targets
    needed += target
    built_files += {name: target.full_path()}
  endforeach
  if pytest.found()
    # Each suite is one long test, so it starts early, and short ones fill the other cores.
    test('pytest', pytest, suite: suite, depends: needed, protocol: 'tap', priority: 1,
      args: ['--tap', '-q', '-p', 'no:cacheprovider', meson.current_source_dir() / suite],
      env: {'BUILD_DIR': meson.project_build_root(), 'PYTHONDONTWRITEBYTECODE': '1'},
      timeout: 1800)
  else
    test('pytest', find_program('sh'), args: ['-c', 'echo "needs pytest"; exit 77'], suite: suite)
  endif
endforeach

settings = {
  'compiler': '\'' + '\' \''.join(cc.cmd_array()) + '\'',
  'sanitizers': get_option('fuzz') ? 'address,undefined' : get_option('b_sanitize'),
  'kqueue': use_kqueue,
  'assertions': assertions,
  'libnats': dependency('libnats', required: false).found(),
  'libsystemd': dependency('libsystemd', required: false).found(),
  'libpq': dependency('libpq', required: false).found(),
  'pg_bindir': is_variable('pg_nudge') ? pg['bindir'] : '',
}
sections = configuration_data()
foreach section, entries : {'files': built_files, 'settings': settings}
  text = ''
  foreach name, value : entries
    text += '@0@ = @1@\n'.format(name, value)
  endforeach
  sections.set(section, text)
endforeach
configure_file(input: 'build.ini.in', output: 'build.ini', configuration: sections)
