"""launcher.py REPORT COMMAND...: writes the command's exit code, peak bytes and time to REPORT.

Linux starts a child's peak memory at its parent's. This parent imports next to nothing, so
the figure is the command's own for anything larger than a bare Python.
"""

import os
import sys
import time


def main() -> None:
    report, *command = sys.argv[1:]
    start = time.perf_counter()
    try:
        child = os.posix_spawnp(command[0], command, os.environ)
    except OSError as error:
        sys.exit(f"cannot run {command[0]}: {error.strerror}")
    _, status, usage = os.wait4(child, 0)
    seconds = time.perf_counter() - start
    with open(report, "w") as file:
        print(os.waitstatus_to_exitcode(status), usage.ru_maxrss * 1024, seconds, file=file)


if __name__ == "__main__":
    main()
