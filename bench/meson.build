# The parts that tests/bench checks by themselves.
bench_core_dep = declare_dependency(sources: files('harness/fatal.c', 'harness/histogram.c'),
  include_directories: '.', dependencies: [common_dep, cc.find_library('m', required: false)])

# Only the storm runs on every platform.
bench_sources = files('main.c', 'scenarios/storm.c', 'harness/bus.c', 'harness/children.c',
  'harness/contest.c', 'harness/crew.c', 'harness/options.c', 'harness/report.c')
# libnudge is linked shared, as its peers are.
bench_deps = [bench_core_dep, nudge_dep, dependency('threads')]
bench_config = configuration_data()
bench_config.set('SIGNAL_LATCH', use_kqueue ? 'NUDGE_LATCH_KQUEUE' : 'NUDGE_LATCH_SIGNALFD')
peer_versions = ''

if linux
  bench_sources += files('harness/cpus.c', 'harness/program.c', 'harness/scratch.c',
    'scenarios/roundtrip.c', 'scenarios/stream.c', 'scenarios/idle.c', 'scenarios/stalled.c',
    'scenarios/trickle.c', 'scenarios/loop.c',
    'scenarios/server/server.c', 'scenarios/server/nudge_server.c', 'scenarios/server/postgres.c',
    'transport/transport.c', 'transport/nudge.c', 'transport/raw.c')

  # nudge-bench reports a contender as skipped if its library is missing here.
  bench_libpq = dependency('libpq', required: false)
  bench_config.set10('HAVE_LIBPQ', bench_libpq.found())
  if bench_libpq.found()
    bench_sources += files('scenarios/server/load.c')
    bench_deps += bench_libpq
  endif

  hiredis_dep = dependency('hiredis', required: false)
  bench_config.set10('HAVE_HIREDIS', hiredis_dep.found())
  bench_deps += [hiredis_dep, cc.find_library('rt', required: false)]
  bench_sources += files('scenarios/jobs/jobs.c', 'scenarios/jobs/nudge.c',
    'scenarios/jobs/futex.c', 'scenarios/jobs/mqueue.c', 'scenarios/jobs/redis.c',
    'scenarios/jobs/zeromq.c')

  zeromq_dep = dependency('libzmq', required: false)
  bench_config.set10('HAVE_ZEROMQ', zeromq_dep.found())
  if zeromq_dep.found()
    bench_sources += files('transport/zeromq.c')
    bench_deps += zeromq_dep
    peer_versions += ', ZeroMQ ' + zeromq_dep.version()
  endif

  iceoryx_dep = dependency('iceoryx_binding_c', method: 'cmake', version: ['>=2', '<3'],
    modules: 'iceoryx_binding_c::iceoryx_binding_c', include_type: 'system', required: false)
  bench_config.set10('HAVE_ICEORYX', iceoryx_dep.found())
  if iceoryx_dep.found()
    bench_sources += files('transport/iceoryx.c')
    bench_deps += iceoryx_dep
    peer_versions += ', iceoryx ' + iceoryx_dep.version()
  endif

  # Aeron has no pkg-config file. A prefix that is given must have all three parts.
  aeron_prefix = get_option('aeron')
  aeron_given = aeron_prefix != ''
  aeron_include = aeron_given ? include_directories(aeron_prefix / 'include', is_system: true) : []
  aeron_lib = cc.find_library('aeron', dirs: aeron_given ? aeron_prefix / 'lib' : [],
    has_headers: 'aeron/aeronc.h', header_include_directories: aeron_include, required: aeron_given)
  aeronmd = find_program(aeron_given ? aeron_prefix / 'bin/aeronmd' : 'aeronmd',
    required: aeron_given)
  have_aeron = aeron_lib.found() and aeronmd.found()
  bench_config.set10('HAVE_AERON', have_aeron)
  if have_aeron
    bench_sources += files('transport/aeron.c')
    bench_deps += declare_dependency(dependencies: aeron_lib, include_directories: aeron_include)
    bench_config.set_quoted('AERON_DRIVER', aeronmd.full_path())
    # It prints "... major 1 minor 53 patch 0 ...".
    words = run_command(aeronmd, '-v', check: true).stdout().split(' major ')[1].split()
    peer_versions += ', Aeron ' + '.'.join([words[0], words[2], words[4]])
  endif
endif

bench_config.set_quoted('PEER_VERSIONS', peer_versions)
configure_file(output: 'config.h', configuration: bench_config)

# At level 3 the loop that fills a message is vectorised, which leaves more of the time to the
# contenders.
nudge_bench = executable('nudge-bench', bench_sources,
  dependencies: bench_deps,
  override_options: ['optimization=3'],
  install: true)

# The servers that the scenario `server` starts.
bench_servers = []
if linux and build_examples
  # The same server, on a library that makes a system call for every wake-up.
  uncoalesced_lib = static_library('nudge-uncoalesced', nudge_sources,
    c_args: [nudge_args, '-include', meson.current_source_dir() / 'scenarios/server/uncoalesced.h'],
    include_directories: [public_include, private_include],
    implicit_include_directories: false,
    dependencies: nudge_deps)
  bench_servers = [nudge_server, executable('nudge-server-uncoalesced',
    objects: nudge_server.extract_objects(server_sources),
    link_with: uncoalesced_lib, dependencies: [nudge_deps, server_deps])]
endif
