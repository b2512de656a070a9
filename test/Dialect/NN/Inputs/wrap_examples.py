"""Prints a function around each example in a folder of TableGen files."""

import re
import sys
from pathlib import Path

text = "".join(path.read_text() for path in sorted(Path(sys.argv[1]).glob("*.td")))
for number, example in enumerate(re.findall(r"```mlir\n(.*?)```", text, re.DOTALL)):
    operation = example.split("=", 1)[1]
    operands = re.findall(r"%\w+", operation)
    types = re.findall(r"tensor<[^>]*>", operation)
    arguments = ", ".join(f"{name}: {types[i]}" for i, name in enumerate(operands))
    print(f"func.func @example{number}({arguments}) {{\n{example}return\n}}")
