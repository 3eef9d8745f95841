# The listener of commits.py, which docs/postgres.md describes.
if linux and is_variable('pg_nudge') and bench_libpq.found()
  postgres_listener = executable('postgres-listener', 'listener.c',
    dependencies: [nudge_static_dep, bench_libpq])
endif
