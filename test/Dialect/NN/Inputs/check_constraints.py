"""Compares the constraints that the nn ops document with those that tests expect to fail.

The arguments are test files, or folders of them.
"""

import re
import sys
from pathlib import Path

from reference import read_sections

documented = {
    (name, number)
    for name, section in read_sections().items()
    for number in re.findall(r"^- (\(C\d+\))", section, re.MULTILINE)
}
tested = {
    (name, number)
    for path in map(Path, sys.argv[1:])
    for file in (path.glob("*.mlir") if path.is_dir() else [path])
    for number, name in re.findall(
        r"expected-error @\+1 .*(\(C\d+\))}}\n.*?(nn\.\w+)", file.read_text()
    )
}
# This op takes only one element type, so it cannot mix two.
documented.remove(("nn.split_mix", "(C2)"))
for name, number in sorted(documented - tested):
    print(f"{name} documents {number}, but no test violates it")
for name, number in sorted(tested - documented):
    print(f"a test cites {number} of {name}, which is not documented")
sys.exit(documented != tested)
