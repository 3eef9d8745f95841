nudgectl = executable('nudgectl',
  'main.c',
  'admin.c', 'listen.c', 'members.c', 'publish.c', 'send.c', 'stats.c',
  'queues.c', 'work.c',
  'session.c', 'options.c', 'output.c', bus_figures_source,
  dependencies: [nudge_static_dep, common_dep, utf8proc_dep],
  install: true)
