if get_option('fuzz') and linux and not use_kqueue
  damaged_segment = executable('damaged_segment', 'damaged_segment.c',
    include_directories: private_include,
    link_args: ['-fsanitize=fuzzer', '-Wl,--wrap=kill,--wrap=tgkill,--wrap=nu_os_borrow_fifo'],
    dependencies: nudge_static_dep)
  test('damaged segment', damaged_segment,
    args: ['-seed=1', '-runs=1000', '-max_len=128', '-len_control=0', '-timeout=60'],
    suite: 'fuzz', timeout: 600)
else
  test('damaged segment', find_program('sh'), suite: 'fuzz',
    args: ['-c', 'echo "needs -Dfuzz=true, clang and the Linux back ends"; exit 77'])
endif
