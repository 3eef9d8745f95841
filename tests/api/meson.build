# One program holds every topic. Each topic is a Meson test, and each of its cases a line of TAP.

# These need nothing that qemu-user lacks.
core_topics = ['arguments', 'barriers', 'batches', 'buses', 'cancel', 'channels', 'event_loop',
  'handlers', 'members', 'model', 'named', 'placed', 'reasons', 'room', 'stalls', 'stats',
  'waitset']
api_topics = core_topics + ['deaths', 'guest', 'scale']
api_sources = files('harness/fixture.c', 'harness/process.c', 'harness/runner.c',
  'harness/system.c')
if linux
  api_topics += ['containers', 'costs', 'halted']
  api_sources += files('harness/trace.c')
endif
foreach topic : api_topics
  api_sources += files(topic + '.c')
endforeach

api_test = executable('api-test', api_sources,
  c_args: ['-DUSE_KQUEUE=@0@'.format(use_kqueue.to_int()),
    '-DON_LIBKQUEUE=@0@'.format((use_kqueue and linux).to_int())],
  dependencies: [nudge_dep, check_dep, dependency('threads'),
    dependency('libxxhash').partial_dependency(compile_args: true, includes: true)])

foreach topic : api_topics
  test(topic, api_test, args: topic, protocol: 'tap', timeout: 1200,
    suite: topic in core_topics ? ['api', 'core'] : 'api')
endforeach
