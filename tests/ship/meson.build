shipped = {'libnudge.so': libnudge.get_shared_lib(), 'libnudge.a': libnudge.get_static_lib()}
foreach program : ['nudge-server', 'nudge-bridge', 'nudgectl', 'nudge-bench']
  if is_variable(program.underscorify())
    shipped += {program: get_variable(program.underscorify())}
  endif
endforeach
pytest_suites += {'ship': shipped}

test('constants_keep_their_values',
  executable('constants', 'constants.c', include_directories: public_include), suite: 'ship')

# The image is little-endian, and its members wait on futexes.
if host_machine.endian() == 'little' and not use_kqueue
  image = executable('image', 'image.c', dependencies: [support_dep, nudge_dep, check_dep])
  test('a_bus_of_this_format_stays_readable', image, args: files('format-1.hex'),
    suite: ['ship', 'core'], timeout: 120)
  run_target('renew-image', command: [image, files('format-1.hex'), '--renew'])
endif
