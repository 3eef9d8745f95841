# tests/ctl uses these as well.
bus_tools = evictor + {
  'nudgectl': nudgectl,
  'peer': peer,
}

bridge_programs = bus_tools + {'nudge-server': nudge_server}
if nats_dep.found() or pq_dep.found()
  bridge_programs += {'nudge-bridge': nudge_bridge}
endif
if nats_dep.found() and pq_dep.found()
  titled = executable('nudge-bridge-titled', 'titled.c', c_args: bridge_args,
    objects: nudge_bridge.extract_objects(bridge_sources),
    dependencies: [nudge_static_dep, common_dep, nats_dep, pq_dep, dependency('threads')])
  meter = executable('meter', 'meter.c',
    dependencies: [support_dep, nudge_dep, nats_dep, pq_dep])
  bridge_programs += {'nudge-bridge-titled': titled, 'meter': meter}

  run_target('measure-bridge', command: [python, '-B', files('measure.py')],
    depends: [nudgectl, nudge_bridge, meter],
    env: {
      'BUILD_DIR': meson.project_build_root(),
      'PYTHONPATH': meson.project_source_root() / 'tests',
    })
endif
pytest_suites += {'bridge': bridge_programs}
