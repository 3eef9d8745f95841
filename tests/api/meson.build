# One program holds every topic. Each topic is a Meson test, and each of its cases a line of TAP.

# These need nothing that qemu-user lacks.
core_topics = ['arguments', 'barriers', 'batches', 'buses', 'cancel', 'channels', 'event_loop',
  'handlers', 'jobs', 'members', 'model', 'named', 'placed', 'reasons', 'room', 'stalls', 'stats',
  'telling', 'waitset']
api_topics = core_topics + ['audiences', 'cancellation', 'closed_fds', 'deadlocks', 'deaths',
  'eviction', 'fairness', 'few_fds', 'forks', 'guest', 'isolation', 'loops', 'plugins', 'prepared',
  'privacy', 'privileges', 'reentry', 'reminders', 'scale', 'spinning', 'standard_fds', 'unwinding']
if linux
  api_topics += ['containers', 'costs', 'filesystems', 'halted', 'probes', 'sandboxes', 'spawning']
endif
api_sources = []
foreach topic : api_topics
  api_sources += files(topic + '.c')
endforeach

dl_dep = cc.find_library('dl', required: false)
plugin_host = executable('plugin-host', 'plugin/host.c',
  dependencies: [dependency('threads'), dl_dep])
shared_plugin = shared_module('shared-plugin', 'plugin/plugin.c', dependencies: nudge_dep)
static_plugin = shared_module('static-plugin', 'plugin/plugin.c', dependencies: nudge_static_dep,
  link_args: linux ? '-Wl,-Bsymbolic' : []) # it calls its own copy, even if the host has another

api_test = executable('api-test', api_sources,
  c_args: ['-DPLUGIN_HOST="@0@"'.format(plugin_host.full_path()),
    '-DPEER="@0@"'.format(peer.full_path()),
    '-DSHARED_PLUGIN="@0@"'.format(shared_plugin.full_path()),
    '-DSTATIC_PLUGIN="@0@"'.format(static_plugin.full_path())],
  dependencies: [api_support_dep, nudge_dep, dl_dep, dependency('liburcu-bp')])

foreach topic : api_topics
  test(topic, api_test, args: topic, protocol: 'tap', timeout: 1200,
    depends: [peer, plugin_host, shared_plugin, static_plugin],
    suite: topic in core_topics ? ['api', 'core'] : 'api')
endforeach
