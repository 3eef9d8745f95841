kqueue_dep = dependency('libkqueue', required: linux ? get_option('kqueue') : false)
use_kqueue = not linux or kqueue_dep.found()

nudge_sources = files('version.c')
nudge_deps = [dependency('threads')]
nudge_args = ['-DNUDGE_VERSION="@0@"'.format(meson.project_version())]
private_include = include_directories('.')

libnudge = both_libraries('nudge', nudge_sources,
  c_args: nudge_args,
  include_directories: [public_include, private_include],
  dependencies: nudge_deps,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: not meson.is_subproject())

nudge_dep = declare_dependency(link_with: libnudge, include_directories: public_include)
nudge_static_dep = declare_dependency(link_with: libnudge.get_static_lib(),
  include_directories: public_include, dependencies: nudge_deps)
