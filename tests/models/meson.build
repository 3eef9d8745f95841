check_model = find_program('check')

# Small sizes, which are searched in full; then seeded bugs, each at a size that shows it.
searches = [
  ['holds', 'latch', 'FUTEX'],
  ['holds', 'latch', 'DOORBELL REUSE SENDS=1'],
  ['holds', 'latch', 'POLLED'],
  ['holds', 'latch', 'INTERRUPT REUSE SENDS=1'],
  ['holds', 'slot', 'TURNS=3'],
  ['holds', 'prepared', ''],
  ['holds', 'prepared', 'WRAP'],
  ['holds', 'barrier', ''],
  ['holds', 'barrier', 'JOINER'],
  ['holds', 'log', 'LIMIT=1'],
  ['holds', 'log', 'PREPARE RING=2'],
  ['holds', 'log', 'DROP LIMIT=1'],
  ['holds', 'log', 'DROP FIRST=0 SECOND=3 BACKLOG_BLOCKS=1'],
  ['holds', 'log', 'KILL RING=2 BLOCKS=3'],
  ['holds', 'log', 'REUSE FIRST=0 SECOND=2'],
  ['holds', 'log', 'SUBSCRIBE FIRST=0 SECOND=2 LIMIT=1'],
  ['holds', 'log', 'FIRST=0 SECOND=3 RING=2 BACKLOG_BLOCKS=1'],
  ['holds', 'log', 'FIRST=0 SECOND=4 BACKLOG_BLOCKS=1 CHANNELS=1'],
  ['holds', 'backlog', 'SAVERS=1 BATCHES=3 DROP'],
  ['holds', 'backlog', 'BATCHES=1'],
  ['holds', 'backlog', 'BATCHES=1 KILL'],

  ['fails', 'latch', 'WAKE_ONLY_IF_ZERO FUTEX'],
  ['fails', 'latch', 'AWAKE_BEFORE_CALL FUTEX'],
  ['fails', 'latch', 'NO_EPOCH FUTEX'],
  ['fails', 'latch', 'NO_SECOND_ID_TEST INTERRUPT REUSE SENDS=1'],
  ['fails', 'latch', 'ARM_BEFORE_DRAIN POLLED'],
  ['fails', 'latch', 'ARM_IN_TWO_STEPS INTERRUPT'],
  ['fails', 'slot', 'CLEAN_BEFORE_CLAIM'],
  ['fails', 'slot', 'CLAIM_IS_A_STORE'],
  ['fails', 'prepared', 'NO_LOG_SEARCH'],
  ['fails', 'prepared', 'NO_MARK WRAP'],
  ['fails', 'prepared', 'CLAIM_FIRST'],
  ['fails', 'prepared', 'CLEAR_FIRST'],
  ['fails', 'prepared', 'TAKE_OVER_STOPPED'],
  ['fails', 'prepared', 'CLEAR_BEFORE_WAKE'],
  ['fails', 'barrier', 'NO_SECOND_GRAB'],
  ['fails', 'barrier', 'NUMBER_BEFORE_REASON'],
  ['fails', 'barrier', 'ALWAYS_EXCUSED'],
  ['fails', 'barrier', 'NO_SECOND_TEST'],
  ['fails', 'barrier', 'EXCUSED_BEFORE_LIVE JOINER'],
  ['fails', 'log', 'UNPARK_TRIES_ONCE FIRST=0 SECOND=2'],
  ['fails', 'log', 'NO_PARKING_STATE FIRST=0 SECOND=2'],
  ['fails', 'log', 'SINCE_BEFORE_FILTER SUBSCRIBE FIRST=0'],
  ['fails', 'log', 'AUDIENCE_FROM_BEFORE_COMMIT SUBSCRIBE FIRST=0'],
  ['fails', 'log', 'NO_ENTRY_KEPT PREPARE'],
  ['fails', 'log', 'NO_SECOND_TRY FIRST=0 SECOND=2 LIMIT=1'],
  ['fails', 'log', 'NO_ROOM_AT_MARK FIRST=0 SECOND=2 LIMIT=1'],
  ['fails', 'log', 'PARKED_CAN_BE_BEHIND SUBSCRIBE FIRST=0 SECOND=3 LIMIT=1'],
  ['fails', 'log', 'DEAD_LABEL_TRUSTED KILL RING=2 BLOCKS=3'],
  ['fails', 'log', 'HEAD_AFTER_CURSORS SECOND=2 CHANNELS=1'],
  ['fails', 'log', 'REFUSE_WITHOUT_SECOND_LOOK FIRST=0 SECOND=3 LIMIT=1'],
  ['fails', 'log', 'NO_TRY_AFTER_ASKING FIRST=0 SECOND=4 BACKLOG_BLOCKS=1 CHANNELS=1'],
  ['fails', 'backlog', 'SPENT_BY_FIRST_READER SAVERS=1'],
  ['fails', 'backlog', 'SHOW_WITHOUT_TAIL_TEST'],
  ['fails', 'backlog', 'TAIL_BEFORE_SHOWING'],
  ['fails', 'backlog', 'LOSER_KEEPS_ITS_COPY'],
  ['fails', 'backlog', 'COPY_NOT_CHECKED'],
]

# Too large for every run: backlog.pml holds at its default sizes, and fails with
# -DTAKE_BACK_IN_SAME_VERSION -DBATCHES=3.

foreach search : searches
  switches = []
  foreach switch : search[2].split()
    switches += '-D' + switch
  endforeach
  test(' '.join(search[1], search[0], search[2]).strip(), check_model,
    args: [search[0], files(search[1] + '.pml'), switches], suite: 'models', timeout: 900)
endforeach
