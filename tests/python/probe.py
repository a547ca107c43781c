"""The preloaded probe, and what the tests share."""

import ctypes
import sys
import sysconfig
import unittest
from ctypes import c_bool, c_char_p, c_long, c_uint64, c_void_p

SKIPPED = 77


class Seen(ctypes.Structure):
    _fields_ = [
        (name, c_uint64)
        for name in (
            "thread",
            "gil_waits",
            "gil_holder",
            "gil_switches",
            "is_in_semaphore",
            "parked_for",
            "ender",
        )
    ]


def declared(library):
    results = {
        c_char_p: ["unsupported_version", "stack", "careful_stack", "newest_thread_name"],
        c_uint64: ["key", "careful_key", "keep_gil_until_wanted"],
        c_long: ["stop_stepping"],
        c_void_p: ["seen"],
        c_bool: [
            "had_frames_at_load",
            "is_interpreter_code",
            "native_thread_has_frames",
            "takes_lookalike_for_gil",
            "takes_own_semaphore_for_parking",
        ],
    }
    for result, names in results.items():
        for name in names:
            getattr(library, "probe_" + name).restype = result
    return library


without_gil = declared(ctypes.CDLL(None))
with_gil = declared(ctypes.PyDLL(None))
seen = Seen.from_address(with_gil.probe_seen())


def address_of(function):
    return ctypes.cast(function, c_void_p)


def parse(stack):
    """Gives (file, function, line) for each frame."""
    rows = [line.split("\t") for line in stack.decode().splitlines()]
    return [(file, function, int(line)) for file, function, line, _ in rows]


def traceback_from(frame):
    frames = []
    while frame:
        frames.append((frame.f_code.co_filename, frame.f_code.co_name, frame.f_lineno or 0))
        frame = frame.f_back
    return frames


def both_stacks(read=without_gil.probe_stack):
    """Our frames and Python's own, from the caller outwards."""
    return parse(read(1000))[1:], traceback_from(sys._getframe(1))


def main():
    """Runs the tests. An interpreter that is not supported must be named, and must give no frames."""
    is_free_threaded = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
    refused = with_gil.probe_unsupported_version().decode()
    if (3, 10) <= sys.version_info[:2] <= (3, 14) and not is_free_threaded:
        assert refused == "", refused
        unittest.main()
    assert refused == "{}.{}{}".format(*sys.version_info[:2], "t" if is_free_threaded else ""), refused
    assert (with_gil.probe_key(), with_gil.probe_stack(1000)) == (0, b"")
    print("Skipped: Python " + refused + " is not supported.")
    sys.exit(SKIPPED)
