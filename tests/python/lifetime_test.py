"""Reading frames must be safe at each stage in the life of an interpreter."""

import importlib.util
import os
import subprocess
import sys
import sysconfig
import textwrap
import unittest

import probe
from probe import both_stacks, with_gil


def output_of(source):
    command = [sys.executable, "-B", "-c", textwrap.dedent(source)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


class Lifetime(unittest.TestCase):
    def test_no_frames_before_the_interpreter_starts(self):
        self.assertFalse(with_gil.probe_had_frames_at_load())

    def test_no_frames_in_a_native_thread(self):
        self.assertFalse(with_gil.probe_native_thread_has_frames())

    def test_after_a_fork(self):
        child = os.fork()
        if child == 0:
            ours, theirs = both_stacks()
            os._exit(0 if ours == theirs else 1)
        self.assertEqual(os.waitpid(child, 0)[1], 0)

    def test_daemon_threads_read_while_their_states_are_freed(self):
        source = """
            import ctypes, threading
            probe = ctypes.CDLL(None)
            probe.probe_report_at_exit()
            for _ in range(2):
                threading.Thread(target=probe.probe_read_for_ever, daemon=True).start()
            import time; time.sleep(0.02)
            """
        for _ in range(3):
            self.assertEqual(output_of(source), "key 0, frames ''\n")

    def test_the_thread_that_finalizes_has_its_frames(self):
        source = """
            import os, sys, probe
            class Late:
                def __del__(self, write=os.write, read=probe.without_gil.probe_stack, sys=sys):
                    write(1, read(1) if sys.is_finalizing() else b"too soon")
            late = Late()
            """
        self.assertEqual(output_of(source), "<string>\t__del__\t5\tentry\n")

    @unittest.skipUnless(importlib.util.find_spec("_testcapi"), "this build has no _testcapi")
    def test_a_sub_interpreter(self):
        source = """
            import _testcapi, probe
            _testcapi.run_in_subinterp(
                "import ctypes; read = ctypes.CDLL(None).probe_stack; read.restype = ctypes.c_char_p\\n"
                "def inside(): print(read(1).split()[1].decode(), flush=True)\\n"
                "inside()")
            ours, theirs = probe.both_stacks()
            print(ours == theirs)
            """
        # Before 3.12, a thread is known only by the state that it has in its first interpreter.
        self.assertEqual(
            output_of(source).split(), ["inside" if sys.version_info >= (3, 12) else "<module>", "True"]
        )

    def test_an_interpreter_that_is_loaded_late_and_restarted(self):
        library = "{}/libpython{}.so.1.0".format(*sysconfig.get_config_vars("LIBDIR", "LDVERSION"))
        if not os.path.exists(library):
            self.skipTest("there is no " + library)
        command = [os.environ["STREAMJAM_EMBEDDER"], library]
        output = subprocess.check_output(command, env={"PYTHONHOME": sys.base_prefix}, text=True)
        each_round = "running: key <string> <module> 2 entry finalized: no key "
        self.assertEqual(
            " ".join(output.split()), f"not loaded: no key loaded: no key {each_round * 2}closed: no key"
        )


if __name__ == "__main__":
    probe.main()
