# Back ends of other systems that are plain POSIX, so that they can be tested here.
if linux
  reserve_test = executable('reserve', 'reserve.c', '../../lib/os/bsd/reserve.c',
    include_directories: private_include, link_args: '-Wl,--wrap=write', dependencies: check_dep)
  test('reserve on the BSDs', reserve_test, suite: 'os')
endif

# A named bus's storage, which needs the library's insides and file systems of its own.
if linux
  storage_test = executable('storage', 'storage.c', include_directories: private_include,
    dependencies: [api_support_dep, nudge_static_dep])
  test('storage', storage_test, args: 'storage', protocol: 'tap', suite: 'os', timeout: 300)
endif
