"""Describes this machine's processor."""

import platform
import re
from pathlib import Path

from process import run


def _cpu_field(name: str) -> str:
    found = re.search(rf"^{name}\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else ""


def cpu_name() -> str:
    return _cpu_field("model name") or platform.machine()


def peak_gflops(threads: int) -> float:
    """Measures the best rate of f32 multiply-adds in the widest vectors."""
    return float(run(["nnopt-fma-peak", str(threads)]).stdout)


def read_bandwidth(threads: int, size: int) -> float:
    """Measures the best rate, in bytes a second, of reading a buffer of `size` bytes."""
    return float(run(["nnopt-read-bandwidth", str(threads), str(size)]).stdout) * 1e9


def has_avx512() -> bool:
    return "avx512bw" in _cpu_field("flags").split()


def blocked_formats() -> list[str]:
    """The format whose block of channels fills a vector register, if there is one."""
    if has_avx512():
        return ["nChw16c"]
    return ["nChw8c"] if "avx2" in _cpu_field("flags").split() else []
