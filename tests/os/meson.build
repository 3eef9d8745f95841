# Back ends of other systems that are plain POSIX, so that they can be tested here.
if linux
  reserve_test = executable('reserve', 'reserve.c', '../../lib/os/bsd/reserve.c',
    include_directories: private_include, link_args: '-Wl,--wrap=write', dependencies: check_dep)
  test('reserve on the BSDs', reserve_test, suite: 'os')
endif
