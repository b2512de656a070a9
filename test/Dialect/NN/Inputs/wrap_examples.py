"""Prints a function around the example of each nn op.

With --wrong-results, changes a size in each example's last result that has one, and expects
that to violate (C1).
"""

import re
import sys

from reference import read_sections

TENSOR = r"tensor<[^>]*>"


def wrap(name, example, wrong_result):
    head, _, signature = example.rpartition(" : ")
    operands = re.findall(r"%\w+", head.split("=", 1)[1])
    types = re.findall(TENSOR, signature)
    if len(types) == 1:
        types *= len(operands) + 1
    inputs, results = types[: len(operands)], types[len(operands) :]
    if wrong_result:
        last = max(i for i, result in enumerate(results) if re.search(r"\dx", result))
        results[last] = re.sub(r"\d+x", r"9\g<0>", results[last], count=1)
        signature = f"({', '.join(inputs)}) -> ({', '.join(results)})"
        head = f"// expected-error @+1 {{{{(C1)}}}}\n{head}"
    arguments = ", ".join(map(": ".join, zip(operands, inputs, strict=True)))
    return f"func.func @{name}({arguments}) {{\n{head} : {signature}\nreturn\n}}"


wrong_results = "--wrong-results" in sys.argv
for name, section in read_sections().items():
    # A constant's result type is spelt as part of its value, and a key has no size.
    if wrong_results and name in ("nn.constant", "nn.random_key"):
        continue
    example = re.search(r"```mlir\n(.*?)\n```", section, re.DOTALL)[1]
    print(wrap(name, example, wrong_results), "// -----", sep="\n")
