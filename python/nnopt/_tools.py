"""Starts the command-line tools, which the wheel keeps beside its libraries."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    tool = Path(__file__).with_name(Path(sys.argv[0]).name)
    # Python ignores these, and the tool would inherit that.
    for ignored in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(tool, [tool.name, *sys.argv[1:]])
