# tests/bridge and tests/ctl use these two as well.
evictor = []
evictor_env = {}
if host_machine.system() == 'linux'
  evictor = executable('evict', 'evict.c', dependencies: nudge_static_dep)
  evictor_env = {'NUDGE_EVICT': evictor.full_path()}
endif

test('server-catch-up', executable('catch-up', 'catch_up.c', include_directories: server_include,
  objects: nudge_server.extract_objects(session_sources),
  dependencies: [nudge_static_dep, common_dep]),
  suite: 'server')

server_python = find_program('/usr/bin/python3', 'python3', required: false)
if not server_python.found()
  test('server', find_program('sh'), args: ['-c', 'echo "needs Python"; exit 77'], suite: 'server')
  subdir_done()
endif

server_peer = executable('peer', 'peer.c', dependencies: nudge_dep)
server_env = {
  'NUDGE_SERVER': nudge_server.full_path(),
  'NUDGE_PEER': server_peer.full_path(),
  'NUDGE_SANITIZER': get_option('fuzz') ? 'address' : get_option('b_sanitize'),
} + evictor_env

foreach script, groups : {
  'test_clients.py': ['Wire', 'Drivers', 'Pgbench'],
  'test_lifecycle.py': ['CommandLine', 'Stopping', 'Admission'],
  'test_limits.py': ['Limits', 'Counters'],
  'test_bus.py': ['Sharing', 'Held', 'Evicted'],
  'test_strain.py': ['Crowds', 'SlowListeners', 'Carnage'],
}
  foreach group : groups
    test('server-' + group.to_lower(), server_python, args: ['-B', files(script), group],
      env: server_env, depends: [nudge_server, server_peer, evictor], suite: 'server',
      timeout: 600)
  endforeach
endforeach

if get_option('fuzz')
  foreach kind : ['sql', 'wire']
    target = executable('fuzz-' + kind, 'fuzz_@0@.c'.format(kind),
      include_directories: server_include, objects: nudge_server.extract_objects(session_sources),
      dependencies: [nudge_static_dep, common_dep], link_args: '-fsanitize=fuzzer')
    test('server-fuzz-' + kind, server_python,
      args: ['-B', files('fuzz.py'), kind, target, '-seed=1', '-max_total_time=5'],
      suite: 'fuzz', timeout: 300)
  endforeach
endif
