if not is_variable('pg_nudge')
  test('pytest', find_program('sh'), suite: 'postgres', args: ['-c',
    'echo "pg_nudge needs the server headers, and a native build with no sanitizer"; exit 77'])
  subdir_done()
endif

postgres_programs = evictor + {
  'pg_nudge': pg_nudge,
  'halt': shared_module('halt', 'halt.c', dependencies: postgres_dep,
    name_prefix: '', name_suffix: module_suffix),
  'nudgectl': nudgectl,
  'nudge-server': nudge_server,
  'peer': peer,
}
if is_variable('postgres_listener')
  postgres_programs += {'postgres-listener': postgres_listener}
endif
pytest_suites += {'postgres': postgres_programs}
