project('libnudge', 'c',
  version: '1.1.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
linux = host_machine.system() == 'linux'
add_project_arguments('-D_GNU_SOURCE', '-D_DARWIN_C_SOURCE', '-D_FILE_OFFSET_BITS=64',
  cc.get_supported_arguments('-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla'),
  language: 'c')

if get_option('fuzz')
  assert(cc.get_id() == 'clang', '-Dfuzz=true needs libFuzzer: configure with CC=clang')
  instrument = ['-fsanitize=fuzzer-no-link,address,undefined', '-fno-sanitize-recover=all']
  add_project_arguments(instrument, language: 'c')
  # clang links the sanitizers into programs only, so the shared library leaves them undefined.
  add_project_link_arguments(instrument, linux ? '-Wl,-z,undefs' : [], language: 'c')
endif

public_include = include_directories('include')
subdir('lib')

if meson.is_subproject()
  # Nothing of ours is installed, so the parent's programs must carry the library inside.
  meson.override_dependency('nudge', nudge_static_dep)
else
  install_headers('include/nudge.h', 'include/nudge_jobs.h')
  import('pkgconfig').generate(name: 'nudge',
    description: 'Wake-ups and notifications between the processes of one machine',
    libraries: ['-L${libdir}', '-lnudge'],
    libraries_private: '-pthread',
    requires_private: ['liburcu-bp'] + (kqueue_dep.found() ? ['libkqueue'] : []))

  utf8proc_dep = dependency('libutf8proc', required: get_option('examples'))
  openssl_dep = dependency('openssl', version: '>=1.1.1', required: get_option('examples'))
  yajl_dep = dependency('yajl', required: get_option('examples'))
  build_examples = utf8proc_dep.found() and yajl_dep.found() and openssl_dep.found()
  if get_option('examples').auto() and not build_examples
    warning('The examples are left out: they need utf8proc, YAJL and OpenSSL.')
  endif
  build_benchmarks = get_option('benchmarks').allowed()
  if build_examples or build_benchmarks
    subdir('examples/common')
  endif
  if build_examples
    subdir('examples')
  endif
  if build_examples or get_option('postgres').enabled()
    subdir('examples/postgres')
  endif
  if build_benchmarks
    subdir('bench')
    subdir('bench/postgres')
  endif
  if get_option('tests').allowed()
    subdir('tests')
  endif
  subdir('docs')
endif
