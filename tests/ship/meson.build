shipped = {'libnudge.so': libnudge.get_shared_lib(), 'libnudge.a': libnudge.get_static_lib()}
foreach program : ['nudge-server', 'nudge-bridge', 'nudgectl', 'nudge-bench']
  if is_variable(program.underscorify())
    shipped += {program: get_variable(program.underscorify())}
  endif
endforeach
pytest_suites += {'ship': shipped}

test('constants_keep_their_values',
  executable('constants', 'constants.c', include_directories: public_include), suite: 'ship')

# The image is little-endian.
if host_machine.endian() == 'little'
  image = executable('image', 'image.c', dependencies: [api_support_dep, nudge_dep],
    c_args: '-DIMAGE="@0@"'.format(meson.current_source_dir() / 'format-1.hex'))
  test('a stored bus of format 1', image, args: 'image', protocol: 'tap', suite: 'ship',
    timeout: 300)
endif

if linux and not use_kqueue and not meson.is_cross_build()
  first_release = executable('first-release', 'first_release.c',
    dependencies: [api_support_dep, nudge_dep, dl_dep])
  test('beside 1.0.0', find_program('with-first-release'),
    args: [first_release, 'first_release', cc.cmd_array(), get_option('c_args')],
    protocol: 'tap', suite: 'ship', timeout: 600)
else
  test('beside 1.0.0', find_program('sh'), suite: 'ship',
    args: ['-c', 'echo "needs a native build with the Linux back ends"; exit 77'])
endif
