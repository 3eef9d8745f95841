# Everything from the bytes of a message to the bus, which needs no socket and so can be fuzzed.
session_sources = files(
  'client/extended.c', 'client/messages.c', 'client/query.c', 'client/startup.c',
  'parse/grammar.c', 'parse/keywords.c', 'parse/lexer.c', 'parse/parse_select.c',
  'parse/parse_set.c', 'parse/parser.c', 'parse/quotes.c',
  'execute/analyse.c', 'execute/assign.c', 'execute/execute.c', 'execute/functions.c',
  'execute/rows.c', 'execute/session.c',
  'transaction.c',
  'hub.c',
  'state/catalog.c', 'state/settings.c', 'state/store.c',
  'process/roster.c',
  'wire/error.c', 'wire/numeric.c', 'wire/protocol.c', 'wire/types.c', 'wire/utf8.c',
  'base/alloc.c', 'base/log.c', 'base/table.c')
server_sources = session_sources + files(
  'supervisor/bus.c', 'supervisor/handover.c', 'supervisor/main.c', 'supervisor/supervisor.c',
  'worker.c',
  'client/connection.c',
  'process/membership.c', 'process/sockets.c')
server_include = include_directories('.')

nudge_server = executable('nudge-server', server_sources, dependencies: [nudge_static_dep, common_dep],
  install: true)
