kqueue_dep = dependency(linux ? 'libkqueue' : '', required: linux ? get_option('kqueue') : false)
use_kqueue = not linux or kqueue_dep.found()

# One line or more for each layer, lowest first: see docs/architecture.md.
nudge_sources = files(
  'base/errors.c', 'base/version.c',
  'os/fd.c', 'os/fork.c', 'os/lifeline.c', 'os/lock_file.c', 'os/own_locks.c', 'os/resident.c',
  'bus/bus.c', 'bus/doorbells.c', 'bus/family.c', 'bus/fifo_cache.c', 'bus/layout.c', 'bus/seat.c',
  'bus/slot.c', 'bus/ticket.c',
  'bus/named/directory.c', 'bus/named/named.c', 'bus/named/privacy.c', 'bus/named/storage.c',
  'bus/named/upgrade.c',
  'latch/catcher.c', 'latch/fifo.c', 'latch/fifo_file.c', 'latch/names.c', 'latch/pollable.c',
  'latch/signal.c', 'latch/sleeper.c', 'latch/wake.c',
  'reason/frame.c', 'reason/handler_table.c', 'reason/interest.c', 'reason/send.c',
  'reason/waiters.c',
  'channel/announce.c', 'channel/backlog.c', 'channel/behind.c', 'channel/block.c',
  'channel/filter.c', 'channel/key.c', 'channel/owed.c', 'channel/prepared.c', 'channel/scan.c',
  'channel/read/catch_up.c', 'channel/read/inbox.c', 'channel/read/reader.c',
  'channel/read/subscriptions.c', 'channel/read/turn.c',
  'channel/write/allowance.c', 'channel/write/audience.c', 'channel/write/batch.c',
  'channel/write/extent.c', 'channel/write/reclaim.c', 'channel/write/saver.c',
  'channel/write/spare.c', 'channel/write/writer.c',
  'reap/departures.c', 'reap/patrol.c', 'reap/reap.c', 'reap/sweep.c',
  'barrier/acks.c', 'barrier/barrier.c', 'barrier/late.c',
  'wait/deadlock.c', 'wait/host_fds.c', 'wait/reminder.c', 'wait/spinner.c', 'wait/watches.c',
  'member/barriers.c', 'member/descriptor.c', 'member/dispatch.c', 'member/handlers.c',
  'member/inspect.c', 'member/join.c', 'member/publish.c', 'member/receive.c', 'member/room.c',
  'member/stats.c', 'member/subscribe.c', 'member/take.c', 'member/wait.c', 'member/waitset.c',
  'job/crew.c', 'job/describe.c', 'job/desk.c', 'job/put.c', 'job/queue.c', 'job/ring.c',
  'job/roster.c', 'job/worker.c')
nudge_deps = [
  dependency('threads'),
  dependency('liburcu-bp', version: '>=0.11'),
  dependency('libxxhash').partial_dependency(compile_args: true, includes: true),
]
nudge_args = ['-DNUDGE_VERSION="@0@"'.format(meson.project_version())]

# The back ends that only their own kernel can run.
if linux
  nudge_sources += files('os/linux/brand.c', 'os/linux/files.c', 'os/linux/process.c')
else
  nudge_sources += files('os/bsd/brand.c', 'os/bsd/files.c', 'os/bsd/process.c', 'os/bsd/reserve.c')
endif

# The rest of them. Those of macOS and the BSDs can be tested on Linux, over libkqueue.
if use_kqueue
  nudge_sources += files('os/bsd/futex.c', 'os/bsd/locks.c', 'os/bsd/poller.c', 'os/bsd/proxy.c',
    'os/bsd/signals.c', 'latch/bsd/kqueue.c', 'latch/bsd/table.c')
  nudge_deps += kqueue_dep
  nudge_args += '-DNUDGE_KQUEUE'
else
  nudge_sources += files('os/linux/futex.c', 'os/linux/locks.c', 'os/linux/poller.c',
    'os/linux/proxy.c', 'os/linux/signals.c',
    'latch/linux/eventfd.c', 'latch/linux/futex.c', 'latch/linux/signalfd.c', 'latch/linux/table.c')
endif

# The library never aborts, so its assertions are kept only in builds that are made to find bugs.
# A subproject has its parent's build type, which was not chosen for that.
unoptimised = get_option('debug') and get_option('optimization') in ['0', 'g']
instrumented = get_option('b_sanitize') != 'none' or get_option('fuzz')
assertions = (unoptimised or instrumented) and not meson.is_subproject()
if not assertions
  nudge_args += '-DNDEBUG'
endif

private_include = include_directories('.')

# Apple's linker has no version scripts; hidden visibility gives it the same exports.
version_script = meson.current_source_dir() / 'nudge.map'
libnudge = both_libraries('nudge', nudge_sources,
  c_args: nudge_args,
  include_directories: [public_include, private_include],
  dependencies: nudge_deps,
  gnu_symbol_visibility: 'hidden',
  link_args: host_machine.system() == 'darwin' ? [] : '-Wl,--version-script=' + version_script,
  link_depends: version_script,
  version: meson.project_version(),
  soversion: 1,
  install: not meson.is_subproject())

nudge_dep = declare_dependency(link_with: libnudge, include_directories: public_include)
nudge_static_dep = declare_dependency(link_with: libnudge.get_static_lib(),
  include_directories: public_include, dependencies: nudge_deps)
