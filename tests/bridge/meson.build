# tests/ctl uses the tools_ variables too.
tools_python = find_program('/usr/bin/python3', 'python3', required: false)
tools_peer = executable('peer', 'peer.c', dependencies: nudge_dep)
tools_programs = [nudgectl, tools_peer, evictor]
tools_env = {
  'NUDGECTL': nudgectl.full_path(),
  'NUDGE_PEER': tools_peer.full_path(),
  'PYTHONPATH': meson.current_source_dir(),
  'PYTHONDONTWRITEBYTECODE': '1',
} + evictor_env

bridge_tests = {
  'test_nats': nats_dep.found(),
  'test_nats_access': nats_dep.found(),
  'test_nats_failover': nats_dep.found(),
  'test_nats_outages': nats_dep.found(),
  'test_postgres': pq_dep.found(),
  'test_postgres_encodings': pq_dep.found(),
  'test_process': pq_dep.found() and nats_dep.found(),
  'test_server_clients': pq_dep.found() and nats_dep.found() and is_variable('nudge_server'),
  'test_sharing': nats_dep.found() and is_variable('nudge_server'),
  'measure': nats_dep.found() and pq_dep.found(),
}

bridge_env = tools_env
bridge_programs = tools_programs
if is_variable('nudge_bridge')
  bridge_env += {'NUDGE_BRIDGE': nudge_bridge.full_path()}
  bridge_programs += nudge_bridge
endif
if bridge_tests['test_process']
  titled = executable('nudge-bridge-titled', 'titled.c', c_args: bridge_args,
    objects: nudge_bridge.extract_objects(bridge_sources),
    dependencies: [nudge_static_dep, common_dep, nats_dep, pq_dep, dependency('threads')])
  bridge_env += {'NUDGE_BRIDGE_TITLED': titled.full_path()}
  bridge_programs += titled
endif
if is_variable('nudge_server')
  bridge_env += {'NUDGE_SERVER': nudge_server.full_path()}
  bridge_programs += nudge_server
endif
if bridge_tests['measure'] and tools_python.found()
  meter = executable('meter', 'meter.c',
    dependencies: [support_dep, nudge_dep, nats_dep, pq_dep])
  bridge_env += {'NUDGE_METER': meter.full_path()}
  bridge_programs += meter
  run_target('measure-bridge', command: [tools_python, files('measure.py')], env: bridge_env,
    depends: bridge_programs)
endif

foreach name, built : bridge_tests
  if built and tools_python.found()
    test(name, tools_python, args: [files(name + '.py'), name == 'measure' ? '--quick' : []],
      env: bridge_env, depends: bridge_programs, suite: 'bridge', timeout: 600)
  else
    test(name, find_program('sh'), args: ['-c', 'echo a dependency is missing; exit 77'],
      suite: 'bridge')
  endif
endforeach
