nats_dep = dependency('libnats', required: false)
pq_dep = dependency('libpq', required: false)
if not nats_dep.found() and not pq_dep.found()
  subdir_done()
endif

bridge_sources = files('channels.c', 'join.c', 'link.c', 'main.c', 'queue.c', 'record.c',
  'relay.c')
bridge_args = []
if nats_dep.found()
  bridge_sources += files('nats/connect_options.c', 'nats/engine.c', 'nats/servers.c',
    'nats/stream.c')
  bridge_args += '-DWITH_NATS'
endif
if pq_dep.found()
  bridge_sources += files('postgres/connection.c', 'postgres/conninfo.c', 'postgres/engine.c',
    'postgres/listen.c')
  bridge_args += '-DWITH_POSTGRES'
endif
if cc.has_function('setproctitle')
  bridge_args += '-DHAVE_SETPROCTITLE'
endif

nudge_bridge = executable('nudge-bridge', bridge_sources, 'options.c',
  c_args: bridge_args,
  dependencies: [nudge_static_dep, common_dep, nats_dep, pq_dep, dependency('threads')],
  install: true)
