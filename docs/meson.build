install_man('man/nudge.7')
if build_examples
  install_man('man/nudge-server.1', 'man/nudgectl.1')
endif
if is_variable('nudge_bridge') # it also needs libnats or libpq
  install_man('man/nudge-bridge.1')
endif
if build_benchmarks
  install_man('man/nudge-bench.1')
endif
