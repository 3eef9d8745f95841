# What the C tests share. Each header says what its file is for; include it as "support/NAME.h".

seccomp_dep = dependency(linux ? 'libseccomp' : '', required: false)
support_include = [include_directories('..'), public_include]
support_args = [
  '-DUSE_KQUEUE=@0@'.format(use_kqueue.to_int()),
  '-DON_LIBKQUEUE=@0@'.format((use_kqueue and linux).to_int()),
  '-DUNDER_ASAN=@0@'.format(get_option('b_sanitize').contains('address').to_int()),
  '-DUNDER_TSAN=@0@'.format(get_option('b_sanitize').contains('thread').to_int()),
  '-DHAVE_SECCOMP=@0@'.format(seccomp_dep.found().to_int()),
]

# For any test. It needs no Check, and leaves the choice of a shared or static libnudge to the test.
support = static_library('support',
  'children.c', 'clock.c', 'expect.c', 'fds.c', 'files.c', 'gate.c', 'memory.c', 'signals.c',
  'states.c', 'threads.c', 'users.c',
  linux ? ['confine.c', 'counting.c', 'cpus.c', 'edges.c', 'trace.c'] : [],
  c_args: support_args, include_directories: support_include,
  dependencies: [seccomp_dep, dependency('threads')])
insiders = static_library('insiders', 'reminders.c', 'spinning.c',
  include_directories: [public_include, private_include],
  dependencies: [
    dependency('liburcu-bp').partial_dependency(compile_args: true, includes: true),
    dependency('libxxhash').partial_dependency(compile_args: true, includes: true)])
support_dep = declare_dependency(link_with: [support, insiders], compile_args: support_args,
  include_directories: support_include, dependencies: dependency('threads'))

test('support', executable('self-test', 'self_test.c', dependencies: support_dep),
  suite: ['support', 'core'], timeout: 120)

# For the Python tests. It does without the library above, which needs a newer glibc than RHEL 8's.
peer = executable('peer', 'peer.c', dependencies: nudge_dep)

# The event loops of api/loops.h. A case on one that is missing says that it was skipped.
loop_deps = []
loop_args = []
foreach name, package : {'LIBEVENT': 'libevent_core', 'LIBURING': 'liburing', 'LIBUV': 'libuv'}
  loop_dep = dependency(package, required: false, include_type: 'system')
  loop_deps += loop_dep
  loop_args += '-DHAVE_@0@=@1@'.format(name, loop_dep.found().to_int())
endforeach

# For the tests of the public interface, which start at api.h. It brings main().
api_support_dep = declare_dependency(
  sources: files('api/dispatching.c', 'api/every_call.c', 'api/fixture.c', 'api/latches.c',
    'api/loops.c', 'api/messages.c', 'api/peers.c', 'api/runner.c', 'api/steps.c', 'api/ways.c',
    kqueue_dep.found() ? 'api/libkqueue.c' : []),
  compile_args: loop_args,
  dependencies: [support_dep, check_dep, kqueue_dep, loop_deps,
    dependency('libxxhash').partial_dependency(compile_args: true, includes: true)])
