"""Exports a case to ONNX, and has ONNX Runtime judge the export by the original."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from builder import CONTRIB
from case import Array, Case
from comparison import (
    Outcome,
    attempt,
    compile_case,
    find_disagreement,
    run_nnopt,
    run_unchanged,
)
from opening import open_model
from subgraphs import walk_graphs

import nnopt
from nnopt import _native

# An LRN of even size and a Conv in f64 are valid, but ONNX Runtime has neither.
MISSING_KERNELS = re.compile(r"size_ % 2 == 1|implementation for Conv\(")


def get_exports(case: Case, outcome: Outcome) -> Iterator[tuple[str, bytes]]:
    """Yields each way to export the case, and its result."""
    with tempfile.TemporaryDirectory(prefix="nnopt-") as folder:
        path = ir = case.write_model(Path(folder))
        if not isinstance(case.model, str):
            yield "from ONNX", nnopt.optimize(path, contrib="expand")
            graphs = walk_graphs(case.model.graph)
            if any(node.domain == CONTRIB for graph in graphs for node in graph.node):
                yield "with ONNX Runtime's operators", nnopt.optimize(path, contrib="keep")
            # In this way, the exporter gets all the ops that the importer makes.
            ir = path.with_suffix(".mlirbc")
            subprocess.run(["nnopt-translate", "--import-onnx", path, "-o", ir], check=True)
        try:
            exported = nnopt.optimize(ir)
        except nnopt.Error as error:
            if "cannot export 'nn." not in str(error):
                raise
            outcome.exports["refused from IR"] += 1
        else:
            yield "from IR", exported


def has_halves(case: Case) -> bool:
    if isinstance(case.model, str):
        return False
    graphs = walk_graphs(case.model.graph)
    attributes = (each for graph in graphs for node in graph.node for each in node.attribute)
    return any(x.dtype == np.float16 for x in case.inputs.values()) or any(
        (each.name, each.i) == ("to", onnx.TensorProto.FLOAT16) for each in attributes
    )


def run_plain(case: Case, inputs: dict[str, Array]) -> list[Array] | str:
    runner = compile_case(case, _native.Level.REFERENCE)
    return attempt(lambda: run_nnopt(runner, inputs)[: -len(inputs) or None])


def run_fixed(model: onnx.ModelProto, inputs: dict[str, Array]) -> list[Array] | str:
    """ONNX Runtime would believe that dimensions of one name are equal, so they get sizes."""
    feed = dict(zip((info.name for info in model.graph.input), inputs.values(), strict=True))
    return attempt(lambda: run_unchanged(open_model(model, feed, frozenset()), feed), Exception)


def check_export(case: Case) -> Outcome:
    outcome = Outcome()
    # ONNX Runtime may crash on an empty tensor, or on sizes that do not fit.
    calls = [case.inputs]
    if others := [x for x in case.get_calls()[1:] if all(each.size for each in x.values())]:
        plain = compile_case(case, _native.Level.REFERENCE)
        calls += [x for x in others if not isinstance(attempt(partial(run_nnopt, plain, x)), str)]
    originals = [
        run_plain(case, inputs) if isinstance(case.model, str) else run_fixed(case.model, inputs)
        for inputs in calls
    ]
    try:
        exports = list(get_exports(case, outcome))
    except nnopt.Error as error:
        return Outcome("the export is refused", str(error))
    for way, contents in exports:
        outcome.exports[way] += 1
        model = onnx.load_from_string(contents)
        try:
            onnx.checker.check_model(model, full_check=True)
        except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
            return Outcome(f"the export {way} is invalid", str(error))
        for inputs, expected in zip(calls, originals, strict=True):
            if isinstance(expected, str):
                continue
            actual = run_fixed(model, inputs)
            if way == "from IR" and isinstance(actual, str) and MISSING_KERNELS.search(actual):
                continue
            difference = find_disagreement(actual, expected)
            # Where docs/onnx.md says that nnopt differs, the ops that it writes do too. And ONNX
            # Runtime rounds to f16 after some operators only, but the reference level after none.
            if difference and has_halves(case) and not isinstance(actual, str):
                actual = run_plain(Case(open_model(model, inputs, frozenset()), inputs), inputs)
            if difference and find_disagreement(actual, run_plain(case, inputs)):
                shapes = [list(array.shape) for array in inputs.values()]
                return Outcome(f"the export {way} differs", f"{shapes}: {difference}")
            outcome.overruled |= bool(difference)
    return outcome
