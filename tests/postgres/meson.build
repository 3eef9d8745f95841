postgres_programs = {}
if is_variable('pg_nudge')
  postgres_programs = evictor + {
    'pg_nudge': pg_nudge,
    'halt': shared_module('halt', 'halt.c', dependencies: postgres_dep,
      name_prefix: '', name_suffix: module_suffix),
    'nudgectl': nudgectl,
    'nudge-server': nudge_server,
    'peer': peer,
  }
endif
if is_variable('postgres_listener')
  postgres_programs += {'postgres-listener': postgres_listener}
endif
pytest_suites += {'postgres': postgres_programs}
