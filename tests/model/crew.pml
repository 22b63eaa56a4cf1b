/*
 * The Executor's park, wake and retire protocol, for spin. An inline stands for the function of its
 * name in client/src/executor: change them together.
 *
 * Each access that can race outside the pool's lock (to the queue's head, `attention_` or a worker's
 * bell) is a step. What only the lock's holder sees is folded into those steps. They are sequentially
 * consistent, as the code is where it matters. Left out: the queue's slots, priorities, expiry,
 * prestarted threads, and threads that fail to start.
 *
 * Callers offer tasks, resize the pool and shut it down, in any order and any number of times. The
 * promises are checked in every state that lasts if no task ends, none comes and no keep-alive runs
 * out, so that none of those can hide a lost wake-up.
 *
 * Defining one of the WITHOUT names removes a recheck; `check` holds that each removal is found.
 */

#ifndef SEATS
#define SEATS 2
#endif
#ifndef CAPACITY
#define CAPACITY 2
#endif
/* How many submitters may wait for room at once. */
#define BLOCKED 2

#define MIN(a, b) ((a) < (b) -> (a) : (b))
#define MAX(a, b) ((a) > (b) -> (a) : (b))

/* Seat::State, and then what a worker does next. */
mtype = { unborn, starting, summoned, busy, aside, idle };
mtype = { check, claim, work, sleep, retire };

/* Shared outside the lock. */
bit locked, attend_surplus, attend_submitter;
byte depth;
bit bell[SEATS], asleep[SEATS], ring_owed[SEATS];

/* Under the lock. */
byte core, max, grow_threshold;
bit closed, tasks_are_long;
byte on_its_way;
byte threads, busy_count, starting_count, to_be_born;
mtype state[SEATS] = unborn;
byte idle_seats[SEATS], idle_count;
bit has_timer[SEATS];
byte waiting_for_room, woken_for_room;

/* For the promises alone. */
bit in_task[SEATS];

hidden short rest, eager;
hidden byte i, j;

#define has_surplus (threads > max)
#define may_grow (threads < max)
#define eager_threads MAX(core, 1)
#define free_threads MAX(MIN(threads, max) - busy_count, 0)
#define wants_thread \
  (may_grow && depth - starting_count > (threads < eager_threads -> 0 : grow_threshold))
#define wants \
  (depth > on_its_way && (!on_its_way || (tasks_are_long && idle_count > 0)) && \
   (idle_count > 0 || wants_thread))

inline has_room(result) {
  rest = MAX(depth + 1 - free_threads, 0);
  if
  :: may_grow ->
    eager = MIN(MAX(eager_threads - threads, 0), rest);
    rest = rest - eager;
    rest = rest - MIN(MAX(rest - grow_threshold, 0), max - threads - eager)
  :: else
  fi;
  result = rest <= CAPACITY
}

inline start_worker() { on_its_way++; threads++; starting_count++; to_be_born++ }

inline summon() {
  if
  :: wants && idle_count > 0 ->
    idle_count--;
    state[idle_seats[idle_count]] = summoned;
    bell[idle_seats[idle_count]] = 1;
    ring_owed[idle_seats[idle_count]] = 1;
    idle_seats[idle_count] = 0;
    on_its_way++
  :: wants && idle_count == 0 -> start_worker()
  :: else
  fi
}

inline notify_waiters() {
  if
  :: waiting_for_room > 0 -> waiting_for_room--; woken_for_room++
  :: else
  fi
}

inline set_crew_limits() {
  attend_surplus = attend_surplus || has_surplus;
#ifndef WITHOUT_SLEEPERS_RECHECKING_NEW_LIMITS
  if
  :: closed || threads > core ->
    for (i : 0 .. idle_count - 1) { bell[idle_seats[i]] = 1; asleep[idle_seats[i]] = 0 }
  :: else
  fi;
#endif
  woken_for_room = woken_for_room + waiting_for_room;
  waiting_for_room = 0
}

inline arrive() {
  if
  :: state[me] == starting -> starting_count--
  :: state[me] == summoned -> on_its_way--
  :: state[me] == busy -> busy_count--
  :: state[me] == idle ->
    j = 0;
    for (i : 0 .. idle_count - 1) {
      if
      :: idle_seats[i] != me -> idle_seats[j] = idle_seats[i]; j++
      :: else
      fi
    };
    idle_count--;
    idle_seats[idle_count] = 0
  :: else
  fi
}

#if defined(WITHOUT_RECHECK_OF_QUEUE_BEFORE_SLEEP)
#define may_claim (state[me] != busy)
#define may_summon (next != sleep)
#elif defined(WITHOUT_RECHECK_OF_QUEUE_AFTER_CLAIM)
#define may_claim true
#define may_summon (next != work)
#elif defined(WITHOUT_RECHECK_OF_QUEUE_AFTER_RETIRING)
#define may_claim true
#define may_summon (next != retire)
#else
#define may_claim true
#define may_summon true
#endif

inline check_in() {
  d_step {
    next == check && !locked -> locked = 1;
    if
    :: must_retire -> must_retire = 0; next = retire
    :: !must_retire && !has_surplus && may_claim && depth > 0 -> depth--; next = work
    :: else -> next = (has_surplus || closed || (timed_out && threads > core) -> retire : sleep)
    fi;
    arrive();
    timed_out = 0;
    has_timer[me] = next == sleep && threads > core;
    bell[me] = 0;
    if
    :: next == work -> state[me] = busy; busy_count++
    :: next == sleep -> state[me] = idle; idle_seats[idle_count] = me; idle_count++
    :: next == retire -> state[me] = unborn; threads--
    fi;
    attend_surplus = attend_surplus && has_surplus;
    notify_waiters()
  };
  d_step {
    if
    :: may_summon -> summon()
    :: else
    fi;
    locked = 0;
    in_task[me] = next == work
  }
}

/* Leaves `next` at work if it claimed a task without the lock. */
inline find_next() {
  d_step { next == work -> in_task[me] = 0; next = (attend_surplus -> check : claim) };
  if
  :: d_step { next == check || depth == 0 -> next = check }
  :: d_step { next == claim && depth > 0 -> depth--; next = work };
    if
#ifndef WITHOUT_RECHECK_OF_SUBMITTERS_AFTER_CLAIM
    :: attend_submitter -> /* note_room() */
      d_step { !locked -> attend_submitter = 0; notify_waiters(); in_task[me] = 1 }
    :: d_step { !attend_submitter -> in_task[me] = 1 }
#else
    :: in_task[me] = 1
#endif
    fi
  fi
}

inline step_aside() {
  next == work && !locked ->
  in_task[me] = 0; state[me] = aside; busy_count--; notify_waiters(); next = check
}

#ifdef WITHOUT_RECHECK_OF_BELL_IN_FUTEX
#define futex_sleeps true
#else
#define futex_sleeps (!bell[me])
#endif

proctype worker(byte me) {
  mtype next = retire;
  bit timed_out, must_retire;

  do
  :: d_step { /* note_birth() */
      next == retire && to_be_born > 0 && !locked ->
      to_be_born--; state[me] = starting; on_its_way--; summon(); next = check
    }
  :: check_in()
  :: find_next()
  :: d_step { step_aside() }
  :: d_step { step_aside(); must_retire = 1 } /* leave_by_force() */
  :: d_step { next == sleep && !asleep[me] && bell[me] -> next = check }
  :: next == sleep && !asleep[me] && !bell[me] -> asleep[me] = futex_sleeps
  :: d_step { next == sleep && has_timer[me] -> asleep[me] = 0; timed_out = 1; next = check }
  od
}

/* Ends with `waits` set and the lock released, or else with the lock held. */
inline wait_for_room() {
  attend_submitter = 1;
  d_step {
    has_room(room);
#ifdef WITHOUT_RECHECK_OF_ROOM_BEFORE_WAITING
    room = room && was_woken;
#endif
    waits = !closed && !room;
    room = 0;
    was_woken = 0;
    if
    :: waits -> waiting_for_room++; locked = 0
#ifndef WITHOUT_NEXT_SUBMITTER_RECHECKING_ROOM
    :: !waits -> notify_waiters()
#endif
    :: else
    fi
  }
}

/* Pool::offer() under WhenFull::block, of which the other policies are the first steps. */
inline offer() {
  do
  :: atomic { waits -> waits = 0; break }
  :: atomic { !waits && closed -> summon(); locked = 0; break }
  :: d_step {
      !waits && !closed;
      if
      :: threads == 0 -> start_worker()
      :: else
      fi;
      has_room(room)
    };
    if
    :: d_step { room -> depth++; room = 0 }; atomic { summon(); locked = 0; break }
    :: else -> wait_for_room()
    fi
  od
}

inline choose_sizes() {
  select (max : 1 .. SEATS);
  select (core : 0 .. max)
}

/* Only one holds the lock at a time, so one process stands for them all. */
proctype callers() {
  bit room, waits, was_woken;

  do
  :: d_step { waiting_for_room + woken_for_room < BLOCKED && !locked -> locked = 1 };
    offer()
  :: d_step { woken_for_room > 0 && !locked -> locked = 1; woken_for_room--; was_woken = 1 };
    wait_for_room();
    offer()
  :: /* Pool::apply() */
    atomic { !locked -> locked = 1; choose_sizes(); set_crew_limits() };
    d_step { summon(); locked = 0 }
  :: d_step { !locked -> tasks_are_long = !tasks_are_long }
  :: /* Pool::shutdown() */
    d_step { !locked -> closed = 1; set_crew_limits() }
  od
}

/* A bell is rung after the lock is released: here, at any later time. */
proctype ringer(byte seat) {
  do
  :: d_step { ring_owed[seat] -> ring_owed[seat] = 0; asleep[seat] = 0 }
  od
}

#define seat_lasts(seat) \
  (seat >= SEATS || in_task[seat % SEATS] || state[seat % SEATS] == unborn || \
   (asleep[seat % SEATS] && !ring_owed[seat % SEATS]))
#define state_lasts \
  (!locked && to_be_born + woken_for_room == 0 && \
   seat_lasts(0) && seat_lasts(1) && seat_lasts(2))

init {
  bit room;

  atomic {
    choose_sizes();
    select (grow_threshold : 0 .. MIN(CAPACITY, 1));
    for (j : 0 .. SEATS - 1) { run worker(j); run ringer(j) };
    run callers()
  };

  do
  :: d_step {
      state_lasts;
      assert(!on_its_way);
      /* No task waits while a worker is idle or may start, and a queue always has a worker. */
      assert(depth == 0 || (idle_count == 0 && !wants_thread && threads > 0));
      /* No submitter waits while there is room, or the pool is shut down. */
      has_room(room);
      assert(waiting_for_room == 0 || !(room || closed));
      /* Threads without a task end: down to max, through keep_alive to core, and at shutdown. */
      assert(threads <= MAX(max, busy_count));
      for (i : 0 .. idle_count - 1) { assert(threads <= core || has_timer[idle_seats[i]]) };
      assert(!closed || threads == busy_count);
      room = 0
    }
  od
}
