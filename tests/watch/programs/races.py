"""Usage: races.py CASE [fixed]

Races among Python's threads. Left alone, each runs to its end. None needs a GPU.
"""

import ctypes
import sys
import threading
import time


def one_after_the_other(early, late):
    def later():
        time.sleep(0.06)
        late()

    threads = [threading.Thread(name="early", target=early), threading.Thread(name="late", target=later)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def mutex_and_gil(is_fixed):
    """A call through CDLL drops the GIL and takes it back. One through PyDLL keeps it."""
    dropping, keeping = ctypes.CDLL(None), ctypes.PyDLL(None)
    mutex = ctypes.create_string_buffer(64)

    def use(library):
        library.pthread_mutex_lock(mutex)
        library.pthread_mutex_unlock(mutex)

    one_after_the_other(lambda: use(dropping), lambda: use(dropping if is_fixed else keeping))


def nest(outer, inner):
    with outer, inner:
        pass


def two_locks(is_fixed):
    weights, cache = threading.Lock(), threading.Lock()
    one_after_the_other(
        lambda: nest(weights, cache), lambda: nest(weights, cache) if is_fixed else nest(cache, weights)
    )


def cannot_hang(_):
    """It takes two locks in both orders, but only after a join, or with a try."""
    weights, cache, metrics = threading.Lock(), threading.Lock(), threading.Lock()
    thread = threading.Thread(target=nest, args=(weights, cache))
    thread.start()
    thread.join()
    nest(cache, weights)

    def try_other_order():
        with metrics:
            if weights.acquire(blocking=False):
                weights.release()

    one_after_the_other(lambda: nest(weights, metrics), try_other_order)


if __name__ == "__main__":
    cases = {case.__name__.replace("_", "-"): case for case in (mutex_and_gil, two_locks, cannot_hang)}
    cases[sys.argv[1]](sys.argv[2:] == ["fixed"])
    print("done")
