"""Usage: hangs.py CASE [fixed]

One hang for each way in which Python's threads wait for each other. None needs a GPU.
"""

import ctypes
import os
import queue
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor


def start(name, work):
    thread = threading.Thread(name=name, target=work)
    thread.start()
    return thread


def opposite_order(new_lock, is_fixed):
    weights, cache = new_lock(), new_lock()
    both_hold_one = threading.Barrier(1 if is_fixed else 2)

    def evict():
        first, second = (weights, cache) if is_fixed else (cache, weights)
        with first:
            both_hold_one.wait()
            with second:  # order: evict
                pass

    evictor = start("evictor", evict)
    with weights:
        both_hold_one.wait()
        with cache:  # order: main
            pass
    evictor.join()


def two_locks(is_fixed):
    opposite_order(threading.Lock, is_fixed)


def two_rlocks(is_fixed):
    opposite_order(threading.RLock, is_fixed)


def event(is_fixed):
    ready = threading.Event()

    def serve():
        ready.wait()  # event: wait

    server = start("server", serve)
    if is_fixed:
        ready.set()
    server.join()  # event: join


def empty_queue(is_fixed):
    """The producer ends without saying that there will be no more."""
    batches = queue.Queue()

    def produce():
        batches.put("batch")
        if is_fixed:
            batches.put(None)

    start("producer", produce)
    while batches.get():  # empty-queue: get
        pass


def condition(is_fixed):
    """The notification comes before the wait."""
    changed = threading.Condition()
    results = []

    def consume():
        with changed:
            if not (is_fixed and results):
                changed.wait()  # condition: wait

    with changed:
        consumer = start("consumer", consume)
        results.append(1)
        changed.notify()
    consumer.join()  # condition: join


def join_under_lock(is_fixed):
    state = threading.RLock()

    def flush():
        with state:  # join-under-lock: lock
            pass

    with state:
        flusher = start("flusher", flush)
        if not is_fixed:
            flusher.join()  # join-under-lock: join
    flusher.join()


def nested_futures(is_fixed):
    """The only worker waits for a task that is queued behind it."""
    with ThreadPoolExecutor(2 if is_fixed else 1, "pool") as pool:

        def outer():
            return pool.submit(int).result()  # nested-futures: inner

        pool.submit(outer).result()  # nested-futures: outer


def gil(is_fixed):
    """A call through PyDLL keeps the GIL, and a call through CDLL releases it."""
    releasing = ctypes.CDLL(None)
    keeping = releasing if is_fixed else ctypes.PyDLL(None)
    mutex = (ctypes.c_long * 8)()
    is_held, is_wanted = threading.Event(), threading.Lock()
    # Neither thread may be made to give the GIL up before its marked line, even on a busy machine.
    sys.setswitchinterval(100)

    def decode():
        releasing.pthread_mutex_lock(mutex)
        is_held.set()
        is_wanted.acquire()  # gil: wants it
        releasing.pthread_mutex_unlock(mutex)

    is_wanted.acquire()
    decoder = start("decoder", decode)
    is_held.wait()
    is_wanted.release()
    keeping.pthread_mutex_lock(mutex)  # gil: keeps it
    keeping.pthread_mutex_unlock(mutex)
    decoder.join()


def fork(is_fixed):
    """The child gets a copy of the held lock, but not of the thread that would release it."""
    log = threading.Lock()
    is_held, may_release = threading.Event(), threading.Event()

    def write():
        with log:
            is_held.set()
            may_release.wait()

    writer = start("writer", write)
    is_held.wait()
    if is_fixed:
        may_release.set()
        writer.join()
    warnings.simplefilter("ignore", DeprecationWarning)
    child = os.fork()  # fork: fork
    if child == 0:
        with log:  # fork: lock
            os._exit(0)
    may_release.set()
    os.waitpid(child, 0)


def blocked_exit(is_fixed):
    """The interpreter waits for each thread that is no daemon before it exits."""
    jobs = queue.SimpleQueue()

    def work():
        jobs.get()  # blocked-exit: get

    start("worker", work)
    if is_fixed:
        jobs.put(None)


CASES = [
    two_locks,
    two_rlocks,
    event,
    empty_queue,
    condition,
    join_under_lock,
    nested_futures,
    gil,
    fork,
    blocked_exit,
]

if __name__ == "__main__":
    cases = {case.__name__.replace("_", "-"): case for case in CASES}
    if len(sys.argv) < 2 or sys.argv[1] not in cases or sys.argv[2:] not in ([], ["fixed"]):
        sys.exit(f"usage: hangs.py {'|'.join(cases)} [fixed]")
    cases[sys.argv[1]](sys.argv[2:] == ["fixed"])
    print("done")
