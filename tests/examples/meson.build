foreach name : [
  'prefork_workers_act_before_the_barrier_passes',
  'orders_arrive_when_the_reader_starts_first',
  'orders_arrive_when_the_writer_starts_first',
  'host_hears_only_committed_transactions',
  'uv_daemons_reload_and_drop_keys_together',
]
  test(name, python, suite: 'examples', timeout: 120, depends: example_programs,
    args: [files('test_examples.py'), meson.project_build_root() / 'examples', nudgectl, name])
endforeach
