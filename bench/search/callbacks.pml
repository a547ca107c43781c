/* callbacks.yaml. With BROKEN, a worker keeps the mutex until its stream has finished. */
#define ROUNDS 4

mtype = { kernel, callback };
bool locked;
bool in_callback;
chan stream[N] = [2] of { mtype };
chan drained[N] = [1] of { bit };

active [N] proctype worker() {
  byte round;
  chan work = stream[_pid], done = drained[_pid];
  xs work;
  xr done;
  for (round : 1 .. ROUNDS) {
    d_step { !locked; locked = true }
#ifndef BROKEN
    locked = false;
#endif
    work ! kernel;
    work ! callback;
    done ? _;
#ifdef BROKEN
    locked = false
#endif
  }
}

/* The driver runs one callback at a time. */
active [N] proctype gpu() {
  chan work = stream[_pid % N], done = drained[_pid % N];
  xr work;
  xs done;
end:
  do
  :: work ? kernel;
     work ? callback;
     d_step { !in_callback; in_callback = true }
     d_step { !locked; locked = true }
     d_step { locked = false; in_callback = false }
     done ! 0
  od
}
