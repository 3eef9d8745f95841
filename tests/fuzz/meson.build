# Whatever the segment comes to say, the target cannot reach another process.
harmless = '-Wl,--wrap=nu_signals_send,--wrap=nu_files_borrow_fifo'
native_linux = linux and not use_kqueue

if native_linux
  extremes = executable('extremes', 'extremes.c', 'damaged_segment.c',
    include_directories: private_include, link_args: harmless, dependencies: nudge_static_dep)
  test('extreme values', extremes, suite: 'fuzz', timeout: 600)
  test('wrapping size', executable('wrapping-size', 'wrapping_size.c',
      include_directories: private_include, dependencies: [nudge_dep, support_dep]),
    suite: ['fuzz', 'core'])
endif

if native_linux and get_option('fuzz')
  damaged_segment = executable('damaged_segment', 'damaged_segment.c',
    include_directories: private_include, link_args: [harmless, '-fsanitize=fuzzer'],
    dependencies: nudge_static_dep)
  test('damaged segment', damaged_segment,
    args: ['-seed=1', '-runs=2000', '-max_len=128', '-len_control=0', '-timeout=60'],
    suite: 'fuzz', timeout: 600)
else
  test('damaged segment', find_program('sh'), suite: 'fuzz',
    args: ['-c', 'echo "needs -Dfuzz=true, clang and the Linux back ends"; exit 77'])
endif
