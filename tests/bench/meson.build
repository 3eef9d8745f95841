if linux
  test('bench checks', executable('bench-checks', 'checks.c',
      dependencies: [check_dep, bench_core_dep]),
    suite: 'bench', timeout: 120)
endif

bench_programs = {'nudge-bench': nudge_bench}
foreach program : bench_servers
  bench_programs += {program.name(): program}
endforeach
pytest_suites += {'bench': bench_programs}
