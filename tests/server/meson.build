# tests/bridge and tests/ctl use this as well.
evictor = {}
if linux
  evictor = {'evict': executable('evict', 'evict.c', dependencies: nudge_static_dep)}
endif

pytest_suites += {'server': evictor + {
  'nudge-server': nudge_server,
  'peer': peer,
}}

test('server-catch-up', executable('catch-up', 'catch_up.c', include_directories: server_include,
  objects: nudge_server.extract_objects(session_sources),
  dependencies: [nudge_static_dep, server_deps]),
  suite: 'server')

test('server-torn-activity', executable('torn-activity', 'torn_activity.c',
  include_directories: server_include,
  objects: nudge_server.extract_objects('process/activity.c'), dependencies: common_dep),
  suite: 'server')

counted = files('../../examples/server/hub.c', '../../examples/server/state/backlog.c',
  '../../examples/server/base/table.c')
test('server-unlisten-cost', executable('unlisten-cost', 'unlisten_cost.c', counted,
  c_args: '-finstrument-functions', include_directories: server_include,
  objects: nudge_server.extract_objects('wire/reply.c', 'base/utf8.c'),
  dependencies: [nudge_static_dep, server_deps]),
  suite: 'server')

if get_option('fuzz')
  foreach kind : ['sql', 'wire', 'login', 'users']
    target = executable('fuzz-' + kind, 'fuzz_@0@.c'.format(kind),
      include_directories: server_include, objects: nudge_server.extract_objects(session_sources),
      dependencies: [nudge_static_dep, server_deps], link_args: '-fsanitize=fuzzer')
    test('server-fuzz-' + kind, python,
      args: ['-B', files('fuzz.py'), kind, target, '-seed=1', '-max_total_time=5'],
      suite: 'fuzz', timeout: 300)
  endforeach
endif
