test('common', executable('common-test', 'common.c', dependencies: [common_dep, check_dep]),
  suite: ['common', 'core'], timeout: 120)

if build_examples
  server_base = executable('server-base', 'server_base.c', include_directories: server_include,
    objects: nudge_server.extract_objects('base/table.c', 'base/utf8.c'),
    dependencies: [server_deps, check_dep])
  test('server-base', server_base, suite: ['common', 'server', 'core'], timeout: 120)
  test('server-layers', find_program('server-layers'), suite: ['common', 'server'])
endif
