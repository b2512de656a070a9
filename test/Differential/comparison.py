"""Runs a case optimised, at the reference level and in ONNX Runtime, and compares the results."""

import copy
import dataclasses
import itertools
import os
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnx
import onnx.reference
from case import SWITCH_TO_INFERENCE, Array, Case, Settings
from opening import get_open_axes, open_model
from subgraphs import get_nested, walk_graphs

from nnopt import _native
from nnopt._tensors import OPEN

# A float may be off by this share of its output's largest magnitude. The graphs compute with values
# of order 1, so that magnitude is held to a range: an output that happens to cancel still has the
# rounding errors of its terms, and an outlier, such as a mask's -1e9, excuses only its own error.
TOLERANCE = 1e-4
MAGNITUDES = 0.1, 10


@dataclasses.dataclass
class Outcome:
    failure: str = ""
    """The kind of failure, if any, which shrinking preserves."""
    detail: str = ""
    rewrites: set[str] = dataclasses.field(default_factory=set)
    kernels: set[str] = dataclasses.field(default_factory=set)
    calls: Counter[str] = dataclasses.field(default_factory=Counter)
    """How many of an open model's other sizes were of each kind."""
    exports: Counter[str] = dataclasses.field(default_factory=Counter)
    """In which ways the case was exported to ONNX."""
    overruled: bool = False
    """Whether ONNX Runtime differed, and a second judge sided with nnopt."""


def find_difference(actual: Sequence[Array], expected: Sequence[Array]) -> str:
    """Describes the first output that differs. Integers and bools must be equal."""
    if len(actual) != len(expected):
        return f"there are {len(actual)} outputs, not {len(expected)}"
    for i, (got, wanted) in enumerate(zip(actual, expected, strict=True)):
        if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
            return f"output {i} is {got.dtype}{got.shape}, not {wanted.dtype}{wanted.shape}"
        wrong = got != wanted
        if wanted.dtype.kind == "f":
            sizes = np.where(np.isfinite(wanted), np.abs(wanted), 0)
            allowed = TOLERANCE * np.maximum(sizes, np.clip(sizes.max(initial=0), *MAGNITUDES))
            with np.errstate(invalid="ignore", over="ignore"):
                wrong &= ~(np.abs(got - wanted) <= allowed)
        if wrong.any():
            at = tuple(map(int, np.argwhere(wrong)[0]))
            return (
                f"output {i} differs in {wrong.sum()} of {wrong.size} elements; "
                f"{list(at)} is {got[at]}, not {wanted[at]}"
            )
    return ""


def compile_case(case: Case, level: _native.Level) -> _native.Runner:
    options = _native.Options()
    options.level = level
    is_optimised = level == _native.Level.OPTIMIZED
    options.explain = options.verify_each = is_optimised
    for name, value in dataclasses.asdict(case.settings if is_optimised else Settings()).items():
        setattr(options, name, value)
    shapes = [
        [OPEN if i in get_open_axes(x, case.opened) else size for i, size in enumerate(x.shape)]
        for x in case.inputs.values()
    ]
    with tempfile.TemporaryDirectory(prefix="nnopt-") as folder:
        path = case.write_model(Path(folder))
        return _native.compile(os.fsencode(path), b"model", shapes, options)


def run_nnopt(runner: _native.Runner, inputs: dict[str, Array]) -> list[Array]:
    """The inputs follow the outputs in the result, since a run must leave them unchanged."""
    copies = [array.copy() for array in inputs.values()]
    runner.poisons_outputs = True  # A float that is never written stays NaN.
    return runner.call(copies, lambda _, array: array) + copies


def zero_hidden_rows(model: onnx.ModelProto, inputs: dict[str, Array]) -> onnx.ModelProto:
    """ONNX 1.24 gives zeros for a query that sees no key, and ONNX Runtime 1.26 does not yet."""
    model = copy.deepcopy(model)
    graph = model.graph
    known = inputs | {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    places = [(each, *entry) for each in walk_graphs(graph) for entry in enumerate(each.node)]
    for owner, index, node in reversed(places):
        if node.op_type != "Attention" or node.domain:
            continue
        mask, result = known[node.input[3]], node.output[0]
        visible = mask if mask.dtype == bool else mask > -np.inf
        if any(each.name == "is_causal" and each.i for each in node.attribute):
            visible = np.tril(visible)
        node.output[0] = f"{result}_unmasked"
        extras = {f"{result}_sees": visible.any(-1, keepdims=True), f"{result}_0": np.float32(0)}
        graph.initializer.extend(
            onnx.numpy_helper.from_array(np.asarray(x), name) for name, x in extras.items()
        )
        sees, zero = extras
        owner.node.insert(
            index + 1, onnx.helper.make_node("Where", [sees, node.output[0], zero], [result])
        )
    return model


def run_unchanged(model: onnx.ModelProto, inputs: dict[str, Array]) -> list[Array]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Must precede the import.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    return list(session.run(None, inputs))


def run_onnxruntime(model: onnx.ModelProto, inputs: dict[str, Array]) -> list[Array]:
    return run_unchanged(zero_hidden_rows(model, inputs), inputs)


def run_onnx_reference(model: onnx.ModelProto, inputs: dict[str, Array]) -> list[Array]:
    return list(map(np.asarray, onnx.reference.ReferenceEvaluator(model).run(None, inputs)))


def get_rewrites(remarks: str) -> set[str]:
    """Returns what the remarks count, such as `biases merged: 2`, but for the layout's cost."""
    return set(re.findall(r"remark: ([\w' -]+): \d+$", remarks, re.MULTILINE))


def get_kernels(runner: _native.Runner, case: Case) -> set[str]:
    kernels, computed = set(), set()
    for nodes, op, implementation, *_ in runner.get_layers():
        computed.update(node.decode() for node in nodes)
        kernels.add(op if implementation else "generated loop")
        if "winograd" in implementation:
            kernels.add("Winograd")
        # A node's name starts with its operator, and a ReLU cannot be folded into weights.
        if op == "native.convolution" and re.match(rb"((?!Conv).)*Relu_", b" ".join(nodes)):
            kernels.add("prologue")
    if "native.convolution" in kernels and not isinstance(case.model, str):
        for node in case.model.graph.node:
            # No layer is left to copy the pieces.
            joins_convs = len(node.input) > 1 and any(x.startswith("Conv") for x in node.input)
            if node.op_type == "Concat" and joins_convs and node.name not in computed:
                kernels.add("concat in place")
    return kernels


def switch_to_inference(case: Case) -> tuple[Case, str]:
    """Returns the case to optimise, and the remarks of the pass."""
    if not case.training_model:
        return case, ""
    result = subprocess.run(
        SWITCH_TO_INFERENCE, input=case.training_model, capture_output=True, text=True
    )
    if result.returncode != 0:
        raise _native.Error(result.stderr)
    return dataclasses.replace(case, model=result.stdout), result.stderr


def attempt(run: Callable[[], list[Array]], errors: type = _native.Error) -> list[Array] | str:
    """Returns the results, or why there are none."""
    try:
        return run()
    except errors as error:
        return str(error)


def find_disagreement(actual: list[Array] | str, expected: list[Array] | str) -> str:
    if isinstance(actual, str):
        return "" if isinstance(expected, str) else f"only it fails: {actual}"
    if isinstance(expected, str):
        return f"only the other fails: {expected}"
    # Other sizes may leave a mean of nothing or a row with no key, and kernels may drop NaN.
    if any(x.dtype.kind == "f" and np.isnan(x).any() for x in expected):
        actual, expected = ([np.zeros_like(x) for x in xs] for xs in (actual, expected))
    return find_difference(actual, expected)


def is_documented(
    model: onnx.ModelProto, when_open: list[Array] | str, when_fixed: list[Array] | str
) -> bool:
    """Knows the ways in which docs/onnx.md says that open code treats empty inputs apart."""
    if isinstance(when_open, str):
        limits = r"node '(Conv|\w+Pool)\w+': .* must be at least 1;|without 'allowzero'"
        return bool(re.search(limits, when_open))
    if isinstance(when_fixed, str):
        # A Reshape that fails rules its branch out, so the error may come from the other one.
        if any(name.startswith("Reshape_") for name in get_nested(model, "If")):
            return True
        failed = re.findall(r"error: node '(\w+)'", when_fixed)
        return any(x.startswith("Reshape_") or x in get_nested(model, "Scan") for x in failed)
    # A stack of no entries may lack the sizes that only an iteration would give.
    stacks = [i for i, x in enumerate(model.graph.output) if re.fullmatch(r"Scan_\d+_1", x.name)]
    flattened = (
        [x.ravel() if i in stacks and len(x) == 0 else x for i, x in enumerate(results)]
        for results in (when_open, when_fixed)
    )
    return not find_disagreement(*flattened)


def check_other_size(
    case: Case,
    inputs: dict[str, Array],
    optimised: _native.Runner,
    plain: _native.Runner,
    calls: Counter[str],
) -> tuple[str, str] | None:
    """Both open models must agree, and do what ONNX Runtime or a specialised model does."""
    expected = attempt(lambda: run_nnopt(plain, inputs))
    if difference := find_disagreement(attempt(lambda: run_nnopt(optimised, inputs)), expected):
        return "the optimised result differs from the reference level's", difference
    is_empty = any(array.size == 0 for array in inputs.values())
    calls["refused" if isinstance(expected, str) else "empty" if is_empty else "computed"] += 1

    model = open_model(case.model, inputs, frozenset())
    # ONNX Runtime may crash on an empty tensor, or on sizes that do not fit.
    if not is_empty and not isinstance(expected, str):
        other = attempt(lambda: run_onnxruntime(model, inputs) + list(inputs.values()), Exception)
        if not find_disagreement(expected, other):
            return None
    fixed = Case(model, inputs)
    other = attempt(lambda: run_nnopt(compile_case(fixed, _native.Level.REFERENCE), inputs))
    if is_empty and is_documented(model, expected, other):
        return None
    if difference := find_disagreement(expected, other):
        return "the open model differs from the specialised one", difference
    return None


def check(case: Case) -> Outcome:
    outcome = Outcome()

    def fail(kind: str, detail: str) -> Outcome:
        return dataclasses.replace(outcome, failure=kind, detail=detail)

    try:
        plain = compile_case(case, _native.Level.REFERENCE)
        reference = run_nnopt(plain, case.inputs)
    except _native.Error as error:
        return fail("the reference level refuses it", str(error))
    try:
        tested, remarks = switch_to_inference(case)
        runner = compile_case(tested, _native.Level.OPTIMIZED)
        # A donated cache has room to spare, and so another pitch.
        if case.opened and case.settings.threads > 1:
            for pair in itertools.product(
                range(len(case.inputs)), range(len(runner.get_outputs()))
            ):
                runner.donate(*pair)
        optimised = run_nnopt(runner, case.inputs)
    except _native.Error as error:
        return fail("the optimiser refuses it", str(error))
    outcome.rewrites = get_rewrites(remarks + runner.remarks)
    outcome.kernels = get_kernels(runner, case)
    if difference := find_difference(optimised, reference):
        return fail("the optimised result differs from the reference level's", difference)
    if isinstance(case.model, str):
        return outcome

    def compare_with(run_other) -> list[str]:
        try:
            expected = run_other(case.model, case.inputs) + list(case.inputs.values())
        except Exception as error:  # Neither has a base class for its errors.
            return [f"it fails: {error}"] * 2
        return [find_difference(result, expected) for result in (optimised, reference)]

    differences = compare_with(run_onnxruntime)
    outcome.overruled = all(differences) and not any(compare_with(run_onnx_reference))
    if any(differences) and not outcome.overruled:
        return fail("the result differs from ONNX Runtime's", differences[0] or differences[1])
    for inputs in case.get_calls()[1:]:
        if failure := check_other_size(case, inputs, runner, plain, outcome.calls):
            shapes = [list(array.shape) for array in inputs.values()]
            return fail(f"at another size, {failure[0]}", f"{shapes}: {failure[1]}")
    return outcome
