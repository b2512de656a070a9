"""Checks cases in another process, so that a crash or a hang is one more failure."""

import multiprocessing
import os
import signal
from collections.abc import Callable
from multiprocessing.connection import Connection

from case import Case
from comparison import Outcome, check

TIMEOUT_SECONDS = 120

Judge = Callable[[Case], Outcome]


def serve(connection: Connection, judge: Judge) -> None:
    os.setpgrp()  # Out of Ctrl-C's reach, so that an interrupted run finishes its cases.
    while True:
        try:
            case = connection.recv()
        except EOFError:
            return
        connection.send(judge(case))


class Worker:
    def __init__(self, judge: Judge = check) -> None:
        self._judge = judge
        # Workers run side by side, so idle threads must not spin.
        os.environ.update(OMP_WAIT_POLICY="passive", OPENBLAS_NUM_THREADS="1")
        self._process: multiprocessing.process.BaseProcess | None = None

    def check(self, case: Case) -> Outcome:
        if self._process is None:
            self._start()
        try:
            self._connection.send(case)
            if self._connection.poll(TIMEOUT_SECONDS):
                return self._connection.recv()
            self.stop()
            return Outcome("it hangs", f"no result in {TIMEOUT_SECONDS} seconds")
        except (EOFError, ConnectionError):
            self._process.join()
            code = self._process.exitcode
            self.stop()
            return Outcome("it crashes", signal.strsignal(-code) if code < 0 else f"status {code}")

    def stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._connection.close()
            self._process = None

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=serve, args=[theirs, self._judge], daemon=True)
        self._process.start()
        theirs.close()
