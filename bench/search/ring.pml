/* ring.yaml. With BROKEN, each thread receives before it sends. */
#define ROUNDS 4

mtype = { send, receive, sync };
/* What has been sent and not received, so that a flag need not count every round. */
chan arrived[N] = [ROUNDS] of { bit };
chan stream[N] = [3] of { mtype };
chan drained[N] = [1] of { bit };

active [N] proctype rank() {
  byte round;
  chan work = stream[_pid], done = drained[_pid];
  xs work;
  xr done;
  for (round : 1 .. ROUNDS) {
#ifdef BROKEN
    work ! receive; work ! send;
#else
    work ! send; work ! receive;
#endif
    work ! sync;
    done ? _
  }
}

active [N] proctype gpu() {
  chan work = stream[_pid % N], done = drained[_pid % N];
  chan own = arrived[_pid % N], next = arrived[(_pid + 1) % N];
  xr work;
  xs done;
  xr own;
  xs next;
end:
  do
  :: work ? send; next ! 0
  :: work ? receive; own ? _
  :: work ? sync; done ! 0
  od
}
