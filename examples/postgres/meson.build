# pg_config describes this machine's PostgreSQL, which cannot load code that needs a sanitizer.
postgres_option = get_option('postgres').disable_auto_if(meson.is_cross_build() or instrumented)
pg_config = find_program(get_option('pg_config'), required: postgres_option)
if not pg_config.found()
  subdir_done()
endif

pg = {}
foreach name : ['bindir', 'includedir-server', 'pkglibdir', 'sharedir', 'version']
  pg += {name: run_command(pg_config, '--' + name, check: true).stdout().strip()}
endforeach
pg_version = pg['version'].split()[1]
if not postgres_option.require(
    import('fs').exists(pg['includedir-server'] / 'postgres.h') and pg_version.version_compare('>=15'),
    error_message: 'pg_nudge needs the server headers of PostgreSQL 15 or later').allowed()
  message('pg_nudge is left out: it needs the server headers of PostgreSQL 15 or later.')
  subdir_done()
endif

# What any module of the server needs. PostgreSQL 15 does not mark the names that it looks up.
postgres_dep = declare_dependency(
  include_directories: include_directories(pg['includedir-server'], is_system: true),
  compile_args: ['-fno-strict-aliasing', '-fwrapv', '-Wno-unused-parameter',
    '-DPGDLLEXPORT=__attribute__((visibility("default")))'])
module_suffix = host_machine.system() == 'darwin' and pg_version.version_compare('>=16') ? 'dylib' : 'so'

# PostgreSQL's directories lie outside the prefix, so nothing goes there unless it was asked for.
install_pg_nudge = postgres_option.enabled()
pg_nudge = shared_module('pg_nudge', 'keeper.c', 'membership.c', 'module.c', 'notify.c', 'order.c',
  'room.c', 'settings.c', 'shared.c', 'stats.c', 'transaction.c', '../common/channel_name.c',
  include_directories: '..',
  dependencies: [nudge_static_dep, postgres_dep],
  gnu_symbol_visibility: 'hidden',
  name_prefix: '', name_suffix: module_suffix,
  install: install_pg_nudge, install_dir: pg['pkglibdir'], install_tag: 'postgres')
if install_pg_nudge
  install_data('pg_nudge.control', 'pg_nudge--1.0.sql',
    install_dir: pg['sharedir'] / 'extension', install_tag: 'postgres')
endif
