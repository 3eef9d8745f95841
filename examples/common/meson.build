# What nudge-server, nudge-bridge, nudgectl and nudge-bench share. It needs only the C library, and
# is built only if one of them is. Its headers are included as "common/NAME.h".
common_include = include_directories('..')
common_lib = static_library('common',
  'alloc.c', 'buffer.c', 'channel_name.c', 'escape.c', 'fds.c', 'log.c', 'number.c',
  'prometheus.c', 'random.c',
  include_directories: common_include,
  implicit_include_directories: false,
  build_by_default: false)
common_dep = declare_dependency(link_with: common_lib, include_directories: common_include)

# This needs libnudge, so the programs that use it compile it themselves.
bus_figures_source = files('bus_figures.c')
