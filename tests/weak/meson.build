# lib/'s own sources, compiled again with seam.h in front so that Relacy runs their atomics.
why = ''
if not linux or use_kqueue or meson.is_cross_build()
  why = 'needs a native build with the Linux back ends'
elif cc.sizeof('void *') != 8 or host_machine.endian() != 'little'
  why = 'needs a 64-bit little-endian machine'
elif cc.get_define('__GLIBC__', prefix: '#include <limits.h>') == ''
  why = 'needs glibc, whose contexts Relacy uses'
elif get_option('b_sanitize') != 'none' or get_option('fuzz')
  why = 'needs a build without sanitizers, since Relacy switches stacks'
elif not add_languages('cpp', required: false, native: false)
  why = 'needs a C++ compiler'
elif not meson.get_compiler('cpp').has_header('relacy/relacy.hpp')
  why = 'needs Relacy (relacy-dev)'
endif
if why != ''
  test('weak memory', find_program('sh'), args: ['-c', 'echo "@0@"; exit 77'.format(why)],
    suite: 'weak')
  subdir_done()
endif

# A fortified longjmp() refuses to jump to another stack.
checker = static_library('checker', 'checker.cc', 'access.c',
  cpp_args: '-U_FORTIFY_SOURCE',
  override_options: ['cpp_std=c++17', 'optimization=2'])
test('the checker keeps to C11', executable('litmus', 'litmus.c', link_with: checker),
  suite: 'weak')

simulated = static_library('simulated', nudge_sources, 'stage.c',
  'scenarios_reasons.c', 'scenarios_channels.c', 'scenarios_members.c', 'scenarios_barriers.c',
  'scenarios_jobs.c',
  c_args: [nudge_args, '-include', meson.current_source_dir() / 'seam.h'],
  include_directories: [public_include, private_include],
  dependencies: nudge_deps)
stand_ins = []
foreach call : ['syscall', 'clock_gettime', 'sched_yield']
  stand_ins += '-Wl,--wrap=' + call
endforeach
weak = executable('weak', 'main.c', 'survey.c', 'kernel.c',
  include_directories: public_include, link_with: [simulated, checker], link_args: stand_ins)

# Each scenario, with the orderings that it must catch when one of them is relaxed. Those show
# that it can fail. `weak survey` tries every ordering, and so finds candidates.
scenarios = {
  'send': [
    'nudge_send fence', 'nudge_broadcast fence', 'pending_take fence',
    'pending_post or mask', 'sleep_load load sleep', 'sleep_arm cas sleep', 'pending_peek load pending'],
  'send-polled': ['pending_take load pending'],
  'edges': ['sleep_arm cas sleep', 'reader_has_messages load cursor'],
  'reminder': ['nu_waiters_post load bitmap', 'bitmap_set or bitmap'],
  'park': [
    'log_fill cas log_entry_at', 'log_entry load log_entry_at', 'audience_meets load bitmap',
    'bitmap_set or bitmap', 'unpark load cursor', 'unpark cas cursor', 'move_cursor cas cursor',
    'reader_has_messages load cursor'],
  'park-two': ['unpark cas cursor'],
  'park-deferred': ['log_entry load log_entry_at'],
  'reclaim': [
    'log_move_tail cas tail', 'nu_block_lock cas locked_by', 'block_unlock store locked_by',
    'log_head load head'],
  'reclaim-shared': ['log_tail load tail'],
  'reclaim-for-two': ['log_move_tail cas tail'],
  'reclaim-large': ['log_still_has fence', 'log_advance_head cas head'],
  'reclaim-dropping': ['block_end load end'],
  'reclaim-latecomer': ['nu_filter_end_change add filter_version'],
  'room-behind': [
    'move_cursor cas cursor', 'behind_pass_mark load behind_until', 'behind_is_marked load cursor',
    'nu_behind_mark cas behind_until', 'nu_waiters_post load bitmap'],
  'room-stuck': ['nu_behind_mark cas behind_until', 'nu_waiters_post load bitmap'],
  'room-large': ['unstage fence', 'block_holder load locked_by'],
  'subscribe': [
    'nu_subscriptions_add fence', 'has_audience fence', 'filter_version load filter_version'],
  'subscribe-second': ['nu_filter_end_change add filter_version'],
  'subscribe-prefix': ['filter_version load filter_version'],
  'join-publish': ['nu_subscriptions_add fence'],
  'join-broadcast': ['go_live fence'],
  'join-barrier': ['go_live fence', 'nu_barrier_begin fence'],
  'barrier': ['late_member load acked'],
  'barrier-leaver': ['nu_seat_vacate cas owner', 'slot_owner load owner'],
  'barrier-joiner': [
    'slot_end_claim cas owner', 'barrier_latest load barrier', 'nu_barrier_begin add barrier',
    'bus_slots_used load slots_used'],
  'barrier-dispatch': ['raise_to cas'],
  'barrier-successor': ['barrier_includes load flags'],
  'job': [
    'nu_ring_put cas words', 'ring_word load words', 'bits_of load crew', 'bitmap_set or bitmap'],
  'job-strays': ['load_passed load passed', 'count_stray add strays', 'nu_ring_find load strays'],
  'job-two-workers': ['bits_of load crew'],
  'job-give-back': ['count_stray add strays'],
  'job-room': [
    'try_again store room_is_wanted', 'nu_desk_offer_room load wanted', 'nu_ring_finish cas words'],
  'tell': ['log_fill cas log_entry_at'],
}
foreach scenario, sites : scenarios
  test(scenario + ' holds', weak, args: ['holds', scenario], suite: 'weak', timeout: 300)
  foreach site : sites
    test(scenario + ' catches ' + site, weak, args: ['catches', scenario, site],
      suite: 'weak', timeout: 300)
  endforeach
endforeach
