/* frames.yaml. With BROKEN, the barrier comes before the producers launch. */
#define ROUNDS 4

/* Each thread syncs before it launches again, so a stream holds one kernel at most. These are sets of producers. */
int pending;
int behind_legacy;
int ahead_of_legacy;
bool legacy_pending;
byte ready;
byte arrivals;

inline barrier() {
  arrivals++;
  arrivals >= round * (N + 1)
}

active [N] proctype producer() {
  byte round;
  for (round : 1 .. ROUNDS) {
#ifdef BROKEN
    barrier();
#endif
    d_step { pending = pending | 1 << _pid; behind_legacy = behind_legacy | legacy_pending << _pid }
#ifndef BROKEN
    barrier();
#endif
    !(pending & 1 << _pid)
  }
}

active [N] proctype producer_stream() {
end:
  do
  :: d_step {
       pending & ~behind_legacy & 1 << (_pid - N);
       ready++;
       pending = pending & ~(1 << (_pid - N));
       ahead_of_legacy = ahead_of_legacy & pending
     }
  od
}

active proctype consumer() {
  byte round;
  for (round : 1 .. ROUNDS) {
    barrier();
    d_step { legacy_pending = true; ahead_of_legacy = pending }
    !legacy_pending
  }
}

active proctype legacy_stream() {
end:
  do
  :: d_step { legacy_pending && !ahead_of_legacy && ready >= N; ready = ready - N; legacy_pending = false; behind_legacy = 0 }
  od
}
