nudgectl = executable('nudgectl',
  'admin.c', 'inspect.c', 'listen.c', 'main.c', 'options.c', 'output.c', 'publish.c', 'session.c',
  dependencies: [nudge_static_dep, common_dep],
  install: true)
