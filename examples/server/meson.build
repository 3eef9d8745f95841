# Everything from the bytes of a message to the bus, which needs no socket and so can be fuzzed.
session_sources = files(
  'client/extended.c', 'client/messages.c', 'client/query.c', 'client/startup.c',
  'parse/catalogs.c', 'parse/parse_from.c',
  'parse/grammar.c', 'parse/keywords.c', 'parse/lexer.c', 'parse/parse_select.c',
  'parse/parse_set.c', 'parse/parser.c', 'parse/quotes.c',
  'execute/analyse.c', 'execute/assign.c', 'execute/complete.c', 'execute/execute.c',
  'execute/functions.c', 'execute/rows.c', 'execute/session.c',
  'execute/coerce.c', 'execute/evaluate.c', 'execute/expressions.c',
  'execute/activity_view.c', 'execute/profile.c',
  'transaction.c',
  'hub.c',
  'state/backlog.c', 'state/catalog.c', 'state/settings.c', 'state/store.c',
  'process/activity.c', 'process/databases.c', 'process/roster.c',
  'access/address.c', 'access/auth_file.c', 'access/bulletin.c', 'access/credentials.c',
  'access/crypto.c', 'access/gate.c', 'access/kernel.c', 'access/local_users.c', 'access/peer.c',
  'access/saslprep.c', 'access/scram.c', 'access/strangers.c', 'access/tls.c', 'access/users.c',
  'access/guesses.c', 'access/verifier.c',
  'wire/error.c', 'wire/numeric.c', 'wire/reader.c', 'wire/reply.c', 'wire/types.c',
  'wire/array_text.c', 'wire/arrays.c', 'wire/json.c', 'wire/jsonb.c', 'wire/values.c',
  'base/arena.c', 'base/table.c', 'base/utf8.c')
server_sources = session_sources + bus_figures_source + files(
  'supervisor/acceptor.c', 'supervisor/bus.c', 'supervisor/handover.c', 'supervisor/listening.c',
  'supervisor/main.c', 'supervisor/options.c', 'supervisor/pool.c', 'supervisor/supervisor.c',
  'supervisor/metrics.c', 'supervisor/scrapers.c',
  'worker.c',
  'client/admission.c', 'client/connection.c', 'client/send_queue.c', 'client/transport.c',
  'process/logger.c', 'process/membership.c', 'process/pass_fd.c', 'process/refuse.c')
server_include = include_directories('.')

# All that the server needs but libnudge. The lists of liburcu and xxHash are headers only.
server_deps = [common_dep, utf8proc_dep, yajl_dep, openssl_dep]
foreach name : ['liburcu-bp', 'libxxhash']
  server_deps += dependency(name).partial_dependency(compile_args: true, includes: true)
endforeach

systemd_dep = dependency('libsystemd', required: false)
server_deps += systemd_dep
server_sources += files(systemd_dep.found() ? 'supervisor/service_systemd.c'
                                            : 'supervisor/service_none.c')

nudge_server = executable('nudge-server', server_sources,
  dependencies: [nudge_static_dep, server_deps],
  install: true)
