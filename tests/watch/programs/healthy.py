"""Usage: healthy.py CASE

Programs whose threads all wait for longer than the tests' timeout, and which then go on.
"""

import asyncio
import multiprocessing
import queue
import socket
import subprocess
import sys
import threading
import time

IDLE_SECONDS = 0.7


def start(work):
    thread = threading.Thread(target=work)
    thread.start()
    return thread


def late_process(then=""):
    return subprocess.Popen([sys.executable, "-S", "-c", f"import time; time.sleep({IDLE_SECONDS}); {then}"])


def idle_server():
    connections = queue.Queue()

    def serve():
        while connection := connections.get():
            connection.close()

    workers = [start(serve) for _ in range(4)]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = late_process(f"import socket; socket.create_connection({listener.getsockname()}).recv(1)")
        connections.put(listener.accept()[0])
    for _ in workers:
        connections.put(None)
    for worker in workers:
        worker.join()
    assert client.wait() == 0


def idle_asyncio():
    async def main():
        # This leaves a thread of the loop's pool waiting for more work.
        await asyncio.to_thread(int)
        await asyncio.sleep(IDLE_SECONDS)

    asyncio.run(main())


def use_pool(method):
    """One worker is busy and the other idle, and then both are idle."""
    with multiprocessing.get_context(method).Pool(2) as pool:
        pool.apply(time.sleep, [IDLE_SECONDS])
        time.sleep(IDLE_SECONDS)
        pool.close()
        pool.join()


def forked_pool():
    use_pool("fork")


def spawned_pool():
    use_pool("spawn")


def child_process():
    child = late_process()
    waiter = start(child.wait)
    waiter.join()
    assert child.returncode == 0


def shared_gil():
    end = time.monotonic() + IDLE_SECONDS

    def compute():
        while time.monotonic() < end:
            sum(range(1000))

    for thread in [start(compute) for _ in range(4)]:
        thread.join()


def timer():
    """The only thread that can end the wait is itself in a wait, but one with a deadline."""
    rung = threading.Event()
    threading.Timer(IDLE_SECONDS, rung.set).start()
    rung.wait()


def passed_on_rlock():
    """A lock passes to one of two waiters. Its first owner then waits for the other, which is no cycle."""
    shared, own_locks = threading.RLock(), [threading.RLock(), threading.RLock()]
    winners = queue.SimpleQueue()

    def take_turn(number):
        with own_locks[number], shared:
            winners.put(number)
            time.sleep(IDLE_SECONDS)

    with shared:
        threads = [start(lambda number=number: take_turn(number)) for number in range(2)]
        time.sleep(0.1)
    with own_locks[1 - winners.get()]:
        pass
    for thread in threads:
        thread.join()


CASES = [
    idle_server,
    idle_asyncio,
    forked_pool,
    spawned_pool,
    child_process,
    shared_gil,
    timer,
    passed_on_rlock,
]

if __name__ == "__main__":
    cases = {case.__name__.replace("_", "-"): case for case in CASES}
    if len(sys.argv) != 2 or sys.argv[1] not in cases:
        sys.exit(f"usage: healthy.py {'|'.join(cases)}")
    cases[sys.argv[1]]()
    print("done")
