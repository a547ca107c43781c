"""What the hooks learn about the GIL, parked threads and new threads."""

import _thread
import contextlib
import ctypes
import queue
import sys
import threading
import time
import unittest

import probe
from probe import seen, with_gil


@contextlib.contextmanager
def followed_thread(work, end):
    """Runs `work` in a thread whose waits the probe keeps, and afterwards calls `end` to let it finish."""

    def run():
        seen.thread = threading.get_ident()
        work()
        seen.thread = 0

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        end()
        thread.join()


def parking_of(wait, end):
    """Gives the object and the ender of the wait on a semaphore that `wait` makes."""
    with followed_thread(wait, end):
        while not seen.is_in_semaphore:
            time.sleep(0.001)
        return seen.parked_for, seen.ender


def name_seen_for(thread):
    thread.start()
    thread.join()
    return with_gil.probe_newest_thread_name().decode()


class Gil(unittest.TestCase):
    def test_its_holder_and_its_switches(self):
        stop = threading.Event()

        def compute():
            while not stop.is_set():
                pass

        with followed_thread(compute, stop.set):
            while not seen.thread:
                time.sleep(0.001)
            self.assertEqual(with_gil.probe_keep_gil_until_wanted(), threading.get_ident())
            switches = seen.gil_switches
            time.sleep(0.01)
            self.assertEqual(with_gil.probe_keep_gil_until_wanted(), threading.get_ident())
            self.assertGreater(seen.gil_switches, switches)

    def test_another_condition_beside_its_mutex_is_not_it(self):
        self.assertFalse(
            with_gil.probe_takes_lookalike_for_gil(probe.address_of(ctypes.pythonapi.PyEval_EvalCode))
        )


class Parking(unittest.TestCase):
    def test_a_lock_has_no_known_holder(self):
        lock = threading.Lock()
        lock.acquire()
        # Some releases of 3.13 have a semaphore in each lock, and are larger for it.
        is_one_byte = type(lock).__basicsize__ == 24
        self.assertEqual(parking_of(lock.acquire, lock.release), (id(lock) + 16 if is_one_byte else 0, 0))

    def test_an_rlock_has_its_owner(self):
        class Subclass(_thread.RLock):
            pass

        for lock in threading.RLock(), Subclass():
            lock.acquire()
            expected = (id(lock) + 16, threading.get_ident()) if sys.version_info >= (3, 14) else (0, 0)
            self.assertEqual(parking_of(lock.acquire, lock.release), expected)

    def test_a_join_has_its_thread(self):
        stop = threading.Event()
        joined = threading.Thread(target=stop.wait)
        joined.start()
        parked_for, ender = parking_of(joined.join, stop.set)
        self.assertEqual(
            (bool(parked_for), ender), (True, joined.ident) if sys.version_info >= (3, 13) else (False, 0)
        )

    def test_a_queue_has_no_ender(self):
        items = queue.SimpleQueue()
        parked_for, ender = parking_of(items.get, lambda: items.put(0))
        self.assertEqual((bool(parked_for), ender), (sys.version_info >= (3, 13), 0))

    def test_another_semaphore_on_the_stack_is_none(self):
        self.assertFalse(with_gil.probe_takes_own_semaphore_for_parking())


class Names(unittest.TestCase):
    def test_a_thread_has_its_name(self):
        for name in "loader", "読み込み":
            self.assertEqual(name_seen_for(threading.Thread(name=name)), name)

    def test_a_long_name_is_cut_between_characters(self):
        self.assertEqual(name_seen_for(threading.Thread(name="読" * 50)), "読" * 10)

    def test_other_threads_have_none(self):
        def start(self):
            _thread.start_new_thread(len, ("",))

        name_seen_for(threading.Thread(name="earlier"))
        start(threading.current_thread())
        self.assertEqual(with_gil.probe_newest_thread_name(), b"")

    def test_no_code_of_the_user_runs(self):
        calls = []

        class Spying(threading.Thread):
            def __getattribute__(self, name):
                if name == "_name" and threading.current_thread() is threading.main_thread():
                    calls.append(name)
                return super().__getattribute__(name)

        class Computed(threading.Thread):
            _name = property(lambda self: "late" if self._ident else calls.append("getter"), lambda *_: None)

        self.assertEqual(name_seen_for(Spying(name="spy")), "spy")
        self.assertEqual(name_seen_for(Computed()), "")
        self.assertEqual(calls, [])

    def test_audit_hooks_and_the_handled_exception_are_left_alone(self):
        events = []
        sys.addaudithook(lambda event, _: events.append(event))
        try:
            raise KeyError
        except KeyError as error:
            self.assertEqual(name_seen_for(threading.Thread(name="audited")), "audited")
            self.assertIs(sys.exc_info()[1], error)
        self.assertEqual(
            [event for event in events if not event.startswith(("_thread.start", "ctypes."))], []
        )


if __name__ == "__main__":
    probe.main()
