# Tests that share one checker. docs/promises.md says what they show.
#
#   actor, duties          members that leave evidence of all that they do and are asked to do
#   checker, gap_checker   judge that evidence
#   ledger                 the same for jobs
#   job_kills.c            producers and workers are killed, with no supervisor to reap them
#   chaos*.c               workers are killed and stopped at random
#   threads.c              the same workers as threads, for ThreadSanitizer
#   step.c                 a victim is killed and stopped at each instruction of a call. It runs
#                          one trial (trial.c) for each, with the actors of stage.c, for every
#                          scenario in scenarios/. stepper.c halts the victim.
#
# They trace, stop and kill processes with Linux's calls, and name its latches.
native_linux = linux and not use_kqueue
sanitized = get_option('b_sanitize') != 'none' or get_option('fuzz')
skip = find_program('sh')

if native_linux
  crash_deps = [support_dep, nudge_static_dep]
  evidence = static_library('evidence', 'test_bus.c', 'actor.c', 'duties.c', 'checker.c',
    'gap_checker.c', 'inside.c', 'ledger.c',
    include_directories: private_include, dependencies: crash_deps)
  chaos = executable('chaos', 'chaos.c', 'chaos_worker.c', 'chaos_creators.c',
    link_with: evidence, dependencies: crash_deps)
  threads = executable('threads', 'threads.c', 'chaos_worker.c',
    link_with: evidence, dependencies: crash_deps)
  job_kills = executable('job-kills', 'job_kills.c', link_with: evidence, dependencies: crash_deps)

  test('job kills', job_kills, args: ['50000', '200'], suite: 'crash', timeout: 300)
  test('chaos', chaos, suite: 'crash', timeout: 300)
  test('chaos on one CPU', chaos, args: ['--one-cpu', '--seed', '2'], suite: 'crash', timeout: 300)
  test('chaos on a named bus', chaos, args: ['--named', '--seed', '3'], suite: 'crash',
    timeout: 300)
  test('threads', threads, suite: 'threads', timeout: 300)
else
  why = 'echo "needs the Linux back ends"; exit 77'
  test('chaos', skip, args: ['-c', why], suite: 'crash')
  test('threads', skip, args: ['-c', why], suite: 'threads')
endif

if native_linux and host_machine.cpu_family() == 'x86_64' and not sanitized
  # Binding now keeps the dynamic linker's instructions out of the calls that are stepped.
  step = executable('step', 'step.c', 'trial.c', 'stage.c', 'stepper.c', 'inputs.c',
    'scenarios/common.c', 'scenarios/gaps.c', 'scenarios/members.c', 'scenarios/named.c',
    'scenarios/publish.c', 'scenarios/reasons.c', 'scenarios/receive.c', 'scenarios/reclaim.c',
    'scenarios/room.c', 'scenarios/jobs.c',
    link_args: ['-Wl,-z,now', '-Wl,--wrap=clock_gettime,--wrap=getentropy'],
    link_with: evidence, dependencies: crash_deps)
  test('single step', step, suite: 'crash', timeout: 1200)
else
  why = 'echo "needs the Linux back ends, x86-64 and a build without sanitizers"; exit 77'
  test('single step', skip, args: ['-c', why], suite: 'crash')
endif

# The tests that use a named bus, on each kind of file system. On the fifo latch every case does.
# `meson test --setup overlayfs`, or disk or tmpfs, runs any other test there.
on_file_system = find_program('on-file-system')
named_parts = [['named'], ['containers'], ['deaths'], ['members'], ['probes']]
foreach topic : ['barriers', 'channels', 'closed_fds', 'event_loop', 'eviction', 'few_fds', 'forks',
    'halted', 'prepared', 'privileges', 'reasons', 'room', 'standard_fds', 'waitset']
  named_parts += [[topic, '[fifo]']]
endforeach

if native_linux
  foreach kind : ['overlayfs', 'disk', 'tmpfs']
    add_test_setup(kind, exe_wrapper: [on_file_system, kind], exclude_suites: 'filesystems')
    foreach part : named_parts
      test(' '.join(part + ['on', kind]), on_file_system, args: [kind, api_test, part],
        depends: peer, suite: 'filesystems', timeout: 1200)
    endforeach
    test('chaos on ' + kind, on_file_system, args: [kind, chaos, '--named', '--seconds', '1'],
      suite: 'filesystems', timeout: 300)
  endforeach
else
  test('file systems', skip, args: ['-c', 'echo "needs the Linux back ends"; exit 77'],
    suite: 'filesystems')
endif
