subdir('server')
subdir('bridge')
subdir('ctl')

example_deps = {
  'prefork': [],
  'orders-reader': [],
  'orders-writer': [],
  'host': [],
  'job-server': [],
  'uv-daemon': [dependency('libuv', required: false, disabler: true)],
}
example_programs = []
foreach name, deps : example_deps
  program = executable(name, 'basic' / name + '.c', dependencies: [nudge_dep] + deps,
    c_args: '-Wno-unused-parameter')
  if not is_disabler(program)
    example_programs += program
  endif
endforeach
