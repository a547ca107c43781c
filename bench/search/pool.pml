/* pool.yaml. With BROKEN, each thread waits for one result too many. */
#define ROUNDS 4

chan lane[2] = [N] of { byte };
chan result[N] = [1] of { bit };

active [N] proctype worker() {
  byte round;
  chan done = result[_pid];
  xr done;
  for (round : 1 .. ROUNDS) {
    lane[_pid % 2] ! _pid;
    done ? _
  }
#ifdef BROKEN
  done ? _
#endif
}

active [2] proctype gpu() {
  byte thread;
  chan work = lane[_pid % 2];
  xr work;
end:
  do
  :: d_step { work ? thread; result[thread] ! 0; thread = 0 }
  od
}
