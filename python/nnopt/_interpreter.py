"""Refuses a Python that cannot load the extension module. Old versions must parse this file."""

import os
import sys
from importlib.machinery import EXTENSION_SUFFIXES


def _check() -> None:
    folder = os.path.dirname(__file__)
    built = sorted(n for n in os.listdir(folder) if n.startswith("_native.") and n.endswith(".so"))
    if any("_native" + suffix in built for suffix in EXTENSION_SUFFIXES):
        return
    if not built:
        raise ImportError(
            f"{folder} holds nnopt's sources, but no build of it; install nnopt with "
            "'pip install .', and take the sources off Python's path"
        )
    raise ImportError(
        f"this nnopt was built for {built[0].split('.')[1]}, but {sys.executable} is "
        f"{EXTENSION_SUFFIXES[0].split('.')[1]}; run the Python that it was built for, or build "
        "a wheel with this one, by 'pip wheel' in nnopt's sources"
    )


_check()
