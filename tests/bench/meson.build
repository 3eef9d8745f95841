bench_python = find_program('/usr/bin/python3', 'python3')
bench_groups = {'scenarios.py': ['Storm', 'Mistakes']}

if linux
  test('bench checks', executable('bench-checks', 'checks.c',
      dependencies: [check_dep, bench_core_dep]),
    suite: 'bench', timeout: 120)

  bench_groups = {
    'scenarios.py': ['Storm', 'Mistakes', 'Library', 'ZeroMQ', 'Iceoryx', 'Server', 'Coalescing',
      'Postgres'],
    'failures.py': ['Endings', 'ServerEndings', 'RoudiEndings', 'FaultyServer'],
    'figures.py': ['Figures'],
  }
endif

foreach script, groups : bench_groups
  foreach group : groups
    test('bench ' + group, bench_python, args: ['-B', files(script), group],
      # Perturbing would fill every member's unused buffer.
      env: {'NUDGE_BENCH': nudge_bench.full_path(), 'NUDGE_KQUEUE': use_kqueue.to_string(),
        'MALLOC_PERTURB_': '0'},
      depends: [nudge_bench, bench_servers], suite: 'bench', timeout: 300,
      is_parallel: group != 'RoudiEndings') # a machine has room for one iox-roudi
  endforeach
endforeach
