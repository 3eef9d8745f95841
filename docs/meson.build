install_man(
  'man/nudge.7',
  'man/nudge-bench.1',
  'man/nudge-bridge.1',
  'man/nudge-server.1',
  'man/nudgectl.1')
