sanitizers = get_option('fuzz') ? 'address,undefined' : get_option('b_sanitize')
compiler = cc.cmd_array() + (sanitizers == 'none' ? [] : ['-fsanitize=' + sanitizers])

foreach name : [
  'every_sample_compiles_and_those_of_the_guide_run',
  'the_readme_shows_prefork_as_it_is',
  'the_reference_is_current',
  'the_guide_and_the_overview_name_only_what_exists',
  'every_link_leads_somewhere',
  'the_man_pages_are_well_formed',
]
  test(name, python, suite: 'ship', timeout: 300,
    args: [files('test_docs.py'), name, libnudge.get_shared_lib(), compiler])
endforeach

foreach name : [
  'the_shared_library_exports_exactly_the_header',
  'the_shared_library_needs_only_libc_and_liburcu',
  'the_static_library_takes_none_of_its_hosts_names',
]
  test(name, python, suite: 'ship', timeout: 120,
    args: [files('test_symbols.py'), name, libnudge.get_shared_lib(), libnudge.get_static_lib()])
endforeach

test('constants_keep_their_values',
  executable('constants', 'constants.c', include_directories: public_include), suite: 'ship')

# The image is little-endian, and its members wait on futexes.
if host_machine.endian() == 'little' and not use_kqueue
  image = executable('image', 'image.c', dependencies: [support_dep, nudge_dep, check_dep])
  test('a_bus_of_this_format_stays_readable', image, args: files('format-1.hex'),
    suite: ['ship', 'core'], timeout: 120)
  run_target('renew-image', command: [image, files('format-1.hex'), '--renew'])
endif
