/* lock.yaml. With BROKEN, a thread keeps the mutex after its last round. */
#define ROUNDS 4

bool locked;
chan stream[N] = [1] of { bit };
chan drained[N] = [1] of { bit };

active [N] proctype worker() {
  byte round;
  chan work = stream[_pid], done = drained[_pid];
  xs work;
  xr done;
  for (round : 1 .. ROUNDS) {
    d_step { !locked; locked = true }
    work ! 0;
    done ? _;
#ifdef BROKEN
    locked = (round == ROUNDS)
#else
    locked = false
#endif
  }
}

active [N] proctype gpu() {
  chan work = stream[_pid % N], done = drained[_pid % N];
  xr work;
  xs done;
end:
  do
  :: work ? _; done ! 0
  od
}
