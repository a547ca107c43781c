"""A thread's frames must be those of Python's own traceback, and its key must follow them."""

import asyncio
import contextlib
import ctypes
import importlib.util
import json
import platform
import sys
import threading
import unittest

import probe
from probe import both_stacks, with_gil, without_gil


def nested(depth, call):
    return call() if depth == 0 else nested(depth - 1, call)


def evaluated(source, file="made.py"):
    names = {"both_stacks": both_stacks, "key": without_gil.probe_key}
    exec(compile(source, file, "exec"), names)
    return names.pop("result")


class Frames(unittest.TestCase):
    def assert_same(self, stacks):
        self.assertEqual(*stacks)

    def test_with_and_without_the_gil_and_carefully(self):
        for read in without_gil.probe_stack, with_gil.probe_stack, without_gil.probe_careful_stack:
            self.assert_same(nested(100, lambda read=read: both_stacks(read)))

    def test_only_the_innermost_are_visited(self):
        self.assertEqual(probe.parse(without_gil.probe_stack(3)), probe.traceback_from(sys._getframe())[:3])

    def test_in_another_thread(self):
        found = []
        thread = threading.Thread(target=lambda: found.append(both_stacks()))
        thread.start()
        thread.join()
        self.assert_same(found[0])

    def test_generators_and_coroutines(self):
        def inner():
            with contextlib.suppress(KeyError):
                yield both_stacks()
            yield both_stacks()

        def outer():
            yield from inner()

        async def later():
            await asyncio.sleep(0)
            return both_stacks()

        generator = outer()
        self.assert_same(next(generator))
        self.assert_same(generator.throw(KeyError()))
        self.assert_same(asyncio.run(later()))

    def test_constructors_and_destructors_once_they_are_specialized(self):
        found = []

        class Noting:
            def __init__(self):
                found.append(both_stacks())

            def __del__(self):
                found.append(both_stacks())

        for _ in range(100):
            nested(0, lambda: Noting() and None)
        self.assertEqual(len(found), 200)
        for stacks in found:
            self.assert_same(stacks)

    def test_every_line_of_some_library_code(self):
        found = []

        def trace(*_):
            found.append(both_stacks())
            return trace

        sys.settrace(trace)
        json.dumps({"a": [1, 2.5, None]}, indent=1)
        asyncio.run(asyncio.sleep(0))
        sys.settrace(None)
        self.assertGreater(len(found), 500)
        for stacks in found:
            self.assert_same(stacks)

    def test_long_jumps_between_lines(self):
        gap = "\n" * 70000
        self.assert_same(evaluated(f"result = (lambda _: both_stacks())({gap}len(''))"))
        self.assert_same(evaluated("x = len('')\n" * 3000 + f"{gap}result = both_stacks()"))

    def test_names_that_are_not_ascii(self):
        class Subclass(str):
            pass

        for file in "größe.py", "模型.py", "🐍.py", Subclass("größe.py"), Subclass("plain.py"):
            self.assert_same(evaluated("def 計算(): return both_stacks()\nresult = 計算()", file))

    def test_names_are_always_valid_utf8(self):
        self.assertEqual(evaluated("result = both_stacks()", "a\udcff.py")[0][0][0], "a\ufffd.py")
        self.assertEqual(evaluated("result = both_stacks()", "模" * 5000)[0][0][0], "模" * 341)

    def test_a_frame_that_native_code_called_is_an_entry(self):
        def called_by_python():
            return without_gil.probe_stack(2)

        def called_by_map(_):
            return called_by_python()

        kinds = [line.split()[-1] for line in next(map(called_by_map, [0])).splitlines()]
        self.assertEqual(kinds, [b"entry" if sys.version_info < (3, 11) else b"inner", b"entry"])

    @unittest.skipUnless(importlib.util.find_spec("greenlet"), "greenlet is not installed")
    def test_greenlets(self):
        import greenlet

        main = greenlet.getcurrent()
        other = greenlet.greenlet(lambda: main.switch(both_stacks()) or both_stacks())
        self.assert_same(other.switch())
        self.assert_same(both_stacks())
        self.assert_same(other.switch())

    @unittest.skipUnless(platform.machine() == "x86_64", "it needs the trap flag of x86")
    def test_a_signal_at_every_instruction(self):
        class Made:
            def __init__(self):
                self.values = tuple(value for value in range(2))

        # Its frame needs a block of its own, which is unmapped as it returns.
        large = evaluated("def result():\n return\n" + "".join(f" v{n} = 0\n" for n in range(2100)))

        with_gil.probe_start_stepping()
        sorted([0], key=lambda _: Made())
        large()
        self.assertGreater(with_gil.probe_stop_stepping(), 1000)


class Keys(unittest.TestCase):
    def test_the_same_stack_has_the_same_key(self):
        keys = {nested(5, read) for read in [without_gil.probe_key, without_gil.probe_careful_key] * 200}
        self.assertEqual(len(keys), 1)
        self.assertNotIn(0, keys)

    def test_the_line_of_each_of_the_innermost_48_counts(self):
        for depth in range(47):
            first = nested(depth, without_gil.probe_key)
            second = nested(depth, without_gil.probe_key)
            self.assertNotEqual(first, second, depth)

    def test_code_at_a_reused_address_has_another_key(self):
        source = "import sys; result = key(), id(sys._getframe().f_code)"
        found = [evaluated("\n" * line + source) for line in range(200)]
        found += [evaluated(source, f"{number}.py") for number in range(200)]
        self.assertLess(len({address for _, address in found}), 200)
        self.assertEqual(len({key for key, _ in found}), 400)


class Code(unittest.TestCase):
    def test_only_the_interpreter_is_its_code(self):
        self.assertTrue(
            with_gil.probe_is_interpreter_code(probe.address_of(ctypes.pythonapi.PyEval_EvalCode))
        )
        self.assertFalse(with_gil.probe_is_interpreter_code(probe.address_of(with_gil.getpid)))
        self.assertFalse(with_gil.probe_is_interpreter_code(None))


if __name__ == "__main__":
    probe.main()
