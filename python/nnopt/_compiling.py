"""Runs compilations one at a time, and lets Ctrl-C interrupt them."""

import contextlib
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")

# Threads that ask for one new shape compile it once. A fork waits too, since its child would
# otherwise inherit LLVM's locks as they were held.
_lock = threading.RLock()
os.register_at_fork(
    before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
)

_POLL_SECONDS = 0.1


def run(work: Callable[[], T], cancel: Callable[[], None] = lambda: None) -> T:
    """Returns what `work` does. If a signal's handler raises first, calls `cancel` instead."""
    main = threading.main_thread()
    # Only the main thread handles signals, and it can start no other once it is exiting.
    if threading.current_thread() is not main or not main.is_alive():
        with _lock:
            return work()

    # Python runs no handler during a call of C++, and LLVM cannot be stopped at just any point.
    result: Future[T] = Future()

    def work_aside() -> None:
        try:
            with _lock:
                value = work()
            result.set_result(value)
        except BaseException as error:
            result.set_exception(error)

    worker = threading.Thread(target=work_aside, name="nnopt-compile", daemon=True)
    try:
        worker.start()
        # A signal that another thread receives does not end a wait.
        while worker.is_alive():
            worker.join(_POLL_SECONDS)
    except BaseException:
        cancel()
        raise
    _wait_until_gone(worker)
    return result.result()


def _wait_until_gone(thread: threading.Thread) -> None:
    """OpenMP frees a thread's team only after `join` has returned, and the caller needs it."""
    # Under green threads, the two are one.
    if thread.native_id is None or thread.native_id == threading.get_native_id():
        return
    with contextlib.suppress(OSError):
        while os.sched_getparam(thread.native_id):
            time.sleep(1e-4)
