"""If, Loop and Scan, and the sequences and optionals within them, beside ONNX Runtime."""

import itertools
import signal

import numpy as np
import onnx
import onnx.parser
import pytest
from harness import Expected, compare
from onnx import numpy_helper
from onnx_graph import run_onnxruntime
from open_graph import OpenModel, draw, list_sizes

import nnopt

RNG = np.random.default_rng(0)
CONSTANTS = {
    **{f"i{number}": np.int64(number) for number in range(4)},
    **{f"l{number}": np.int64([number]) for number in range(4)},
    "back": np.int64(-1),
    "yes": np.bool_(True),
    "half": np.float32(0.5),
    "w": RNG.standard_normal((16, 16), np.float32) / 4,
    "filter": RNG.standard_normal((16, 16, 3, 3), np.float32) / 12,
}


def parse(inputs, nodes, opset=22):
    """The outputs are the results whose names start with y. A subgraph's types may be left out."""
    header = f'<ir_version: 10, opset_import: ["" : {opset}]>'
    model = onnx.parser.parse_model(f"{header} g ({inputs}) => () {{ {nodes} }}")
    model.graph.initializer.extend(
        numpy_helper.from_array(np.asarray(array), name) for name, array in CONSTANTS.items()
    )
    for name in itertools.chain(*(node.output for node in model.graph.node)):
        if name.startswith("y"):
            model.graph.output.add(name=name)
    return model


def branch(condition, then, otherwise, results="y"):
    """Each side defines a result called t, or t and u."""
    names = ", ".join("tu"[: len(results.split(","))])
    return f"""{results} = If<then_branch = a () => ({names}) {{ {then} }},
                              else_branch = b () => ({names}) {{ {otherwise} }}>({condition})"""


def loop(results, arguments, carried, outputs, nodes):
    """The body has the counter i, and goes on unless it defines `more` itself."""
    nodes += "" if "more =" in nodes else " more = Identity(c)"
    inputs = ", ".join(filter(None, ["int64 i, bool c", carried]))
    return (
        f"{results} = Loop<body = body ({inputs}) => (more, {outputs}) {{ {nodes} }}>({arguments})"
    )


SEQUENCE = "seq(float[]) s"
CONV = "Conv<pads = [1, 1, 1, 1]>"
IS_ONE_ROW = "shape = Shape(x) n = Gather(shape, i0) one = Equal(n, i1) "

CASES = {
    "branches of one shape": (
        "bool p, float[N, 16] x",
        branch("p", "m = MatMul(x, w) t = Relu(m)", "m = MatMul(x, w) t = Tanh(m)", "r")
        + " y = Add(r, x)",
    ),
    "branches of different sizes": (
        "bool[1] p, float[N, 3] x, float[M, 3] z",
        branch("p", "t = Concat<axis = 0>(x, z) u = Neg(t)", "t = Identity(z) u = Abs(x)", "y, r")
        + " y2 = Exp(r)",
    ),
    "branches that only pass values on": (
        "bool p, uint8[N] x, uint8[M] z",
        branch("p", "t = Identity(x)", "t = Identity(z)", "r") + " y = Add(r, r)",
    ),
    "a static result beside an open one": (
        "bool p, float[N, 16] x",
        branch("p", "t = Identity(w)", "t = Neg(x)"),
    ),
    "sizes that only one branch needs": (
        "bool p, float[N] x, float[M] z",
        branch(
            "p",
            "s = Shape(z) r = Constant<value_ints = [-1]>() q = Concat<axis = 0>(r, s)"
            " m = Reshape(x, q) t = Add(m, z)",
            "t = Unsqueeze(x, l0)",
        ),
    ),
    "a run-time 1 that a branch broadcasts": (
        "bool p, float[N, 16] x, float[M, 16] z",
        "y0 = Neg(x) " + branch("p", "m = MatMul(x, w) t = Add(m, z)", "t = Abs(z)"),
    ),
    "a condition on a shape": (
        "float[N, 2] x",
        IS_ONE_ROW + branch("one", "t = Tile(x, shape)", "t = Neg(x)"),
    ),
    "nested branches": (
        "bool p, bool q, float[N, 2] x",
        branch(
            "p",
            "o = If<then_branch = c () => (e) { e = Concat<axis = 1>(x, x) },"
            " else_branch = d () => (f) { f = Neg(x) }>(q) t = Exp(o)",
            "t = Abs(x)",
        ),
    ),
    "ranks that agree again later": (
        "float[N, 4] x",
        IS_ONE_ROW
        + branch("one", "t = Squeeze(x, l0)", "t = Identity(x)", "r")
        + " k = Constant<value_float = 3.0>() e = Mul(r, k) y0 = Abs(x)"
        + " f = Flatten<axis = -1>(e) y = Add(f, x)",
    ),
    "a rank that only one branch fits": (
        "float[N, 2, 16] x",
        IS_ONE_ROW + branch("one", "t = Squeeze(x, l0)", "t = Identity(x)", "r")
        + " y = Gemm(r, w)",
    ),
    "images through a branch": (
        "bool p, float[1, 16, H, 5] x",
        f"a = {CONV}(x, filter) "
        + branch("p", f"t = {CONV}(a, filter)", "t = Concat<axis = 2>(a, a)", "r")
        + f" y = {CONV}(r, filter)",
    ),
    "a counted loop": (
        "int64 count, float[N, 16] x",
        loop("y, y2", 'count, "", x', "float[] h", "next, seen", "m = MatMul(h, w) next = Tanh(m)"
             " seen = ReduceSum<keepdims = 0>(h)"),
    ),
    "images around a loop": (
        "int64 count, float[N, 16, H, 5] x",
        loop("y", 'count, "", x', "float[] h", "next", f"m = {CONV}(h, filter) next = Add(m, h)"),
    ),
    "a loop that ends by its data": (
        "float[2] x, bool p",
        loop("y", '"", p, x', "float[] h", "next", "a = Abs(h) next = Add(a, half)"
             " m = ReduceMin<keepdims = 0>(next) k = Constant<value_float = 4.0>()"
             " more = Less(m, k)"),
    ),
    "a loop that ends either way": (
        "int64 count, float[N] x",
        loop("y, y2", "count, yes, x", "float[] h", "next, number",
             "next = Mul(h, h) number = Mul(i, i) more = Less(i, i2)"),
    ),
    "carried values that swap": (
        "int64 count, float[N] x, float[M] z, float[3] u, float[3] v",
        loop("y, y2, y3, y4", 'count, "", x, z, u, v', "float[] a, float[] b, float[] d, float[] e",
             "f, g, h, j", "f = Neg(b) g = Identity(a) h = Identity(e) j = Identity(d)"),
    ),
    "a carried value that doubles and is read": (
        "int64 count, float[2, N] x",
        loop("y", 'count, "", x', "float[] h", "next", "n = Neg(h) next = Concat<axis = 1>(h, n)"),
    ),
    "a carried value that only grows": (
        "int64 count, float[1, 2] x",
        loop("y", 'count, "", x', "float[] h", "next",
             "f = Cast<to = 1>(i) r = Mul(x, f) next = Concat<axis = 0>(h, r, x)"),
    ),
    "a carried value that shrinks": (
        "int64 count, float[N] x",
        loop("y", 'count, "", x', "float[] h", "next",
             "e = Shape(h) next = Slice(h, l1, e)"),
    ),
    "a carried value that is scattered into": (
        "float[4] x",
        loop("y, y2", 'i3, "", x', "float[] h", "next, old",
             "j = Unsqueeze(i, l0) k = Unsqueeze(j, l0) old = Slice(h, l0, l1) e = Exp(old)"
             " next = ScatterND(h, k, e)"),
    ),
    "a start that is read after the loop": (
        "int64 count, float[N] x",
        "a = Exp(x) " + loop("r", 'count, "", a', "float[] h", "next", "next = Neg(h)")
        + " y = Add(r, a)",
    ),
    "nested loops with a branch": (
        "int64 count, float[N] x",
        loop("y", 'count, "", x', "float[] h", "next",
             "next = Loop<body = inner (int64 j, bool d, float[] g) => (e, o) { e = Identity(d)"
             " q = Equal(j, i1) " + branch("q", "t = Concat<axis = 0>(g, x)", "t = Sin(g)", "o")
             + ' }>(i, "", h)'),
    ),
    "a start of another rank": (
        "float[N] x",
        loop("y, y2", 'i3, "", half', "float[] h", "next, seen",
             "next = Add(h, x) seen = Neg(next)"),
    ),
    "a loop over a sequence that starts empty": (
        "int64 count, float[N] x",
        "e = SequenceEmpty() "
        + loop("r", 'count, "", e', SEQUENCE, "next",
               "n = SequenceLength(s)"
               " sum = Loop<body = inner (int64 j, bool d, float[] g) => (f, o)"
               ' { f = Identity(d) p = SequenceAt(s, j) o = Add(g, p) }>(n, "", x)'
               " next = SequenceInsert(s, sum)")
        + " y = ConcatFromSequence<axis = 0>(r)",
    ),
    "an unbind as PyTorch writes it": (
        "float[N, 3] x",
        "s = SplitToSequence<keepdims = 0>(x, i1) y = SequenceAt(s, back)",
    ),
    "a scan": (
        "float[N, 16] h0, float[N, T, 16] x",
        """y, y2, y3 = Scan<num_scan_inputs = 2, scan_input_axes = [1, -2],
             scan_input_directions = [0, 1], scan_output_axes = [1, 0],
             scan_output_directions = [0, 1], body = s (h, a, b) => (next, o, p) {
               m = MatMul(h, w) n = Add(m, a) next = Tanh(n) o = Identity(next) p = Sub(a, b)
             }>(h0, x, x)""",
    ),
    "a list of known length": (
        "float[N, 2] x, float[M, 2] z",
        """e = SequenceEmpty() a = SequenceInsert(e, x) b = SequenceInsert(a, z, i0)
           d = SequenceInsert(b, z) f = SequenceErase(d, i0) y = ConcatFromSequence<axis = 0>(f)
           y2 = SequenceAt(d, back) y3 = SequenceLength(d)""",
    ),
    "positions that arrive at run time": (
        "int64 at, float[N, 2] x, float[M, 2] z",
        """n = Neg(x) a = SequenceConstruct(x, z, n) b = SequenceInsert(a, z, at)
           d = SequenceErase(b, i2) y = ConcatFromSequence<axis = 0>(d) y2 = SequenceAt(a, at)
           y3 = SequenceAt(d, back)""",
    ),
    "a sequence that a loop fills": (
        "int64 count, float[2, N] x",
        "e = SequenceEmpty() "
        + loop("r", 'count, "", e', SEQUENCE, "next",
               "j = Unsqueeze(i, l0) p = Slice(x, l0, j, l1) next = SequenceInsert(s, p)")
        + " y = ConcatFromSequence<axis = 1>(r) y2 = SequenceLength(r)",
    ),
    "a sequence that a loop stacks": (
        "int64 count, float[2, 3] x",
        "e = SequenceConstruct(x) "
        + loop("r", 'count, "", e', SEQUENCE, "next",
               "p = SequenceAt(s, back) q = Sin(p) next = SequenceInsert(s, q)")
        + " y = ConcatFromSequence<axis = 1, new_axis = 1>(r) y2 = ConcatFromSequence<axis = 1>(r)",
    ),
    "a split into an open number of parts": (
        "float[M, N] x",
        """a = SplitToSequence<axis = 1, keepdims = 0>(x)
           y = ConcatFromSequence<axis = 0, new_axis = 1>(a)
           b = SplitToSequence<axis = 1>(x, i2) y2 = SequenceAt(b, back) y3 = SequenceLength(b)""",
    ),
    "a split by a list": (
        "float[N, 3] x",
        """k = Constant<value_ints = [1, 2]>() a = SplitToSequence<axis = -1>(x, k)
           y = SequenceAt(a, i1)""",
    ),
    "an optional that a branch may fill": (
        "bool p, float[N] x",
        branch("p", "n = Neg(x) t = Optional(n)", "t = Optional<type = float[N]>()", "o")
        + " y0 = OptionalHasElement(o) "
        + branch("y0", "t = OptionalGetElement(o)", "t = Concat<axis = 0>(x, x)"),
    ),
}  # fmt: skip
SCALARS = {"p": [0, 1], "q": [0, 1], "count": [0, 1, 4], "at": [0, 1, -1, 3, 4, -4]}


def list_feeds(model, sizes):
    scalars = [info for info in model.graph.input if info.name in SCALARS]
    for values in itertools.product(*(SCALARS[info.name] for info in scalars)):
        shapes = ([1] * len(info.type.tensor_type.shape.dim) for info in scalars)
        data = zip(scalars, map(np.full, shapes, values), strict=True)
        yield draw(model, sizes, {info.name: value for info, value in data})


@pytest.mark.parametrize("name", CASES)
def test_at_open_sizes(name, tmp_path):
    model = parse(*CASES[name])
    compiled = OpenModel(model, tmp_path)
    checked = [
        compiled.check(feed, (sizes, feed))
        for sizes in list_sizes(model, [1, 2, 6])
        for feed in list_feeds(model, sizes)
    ]
    assert any(checked)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("runner", ["optimised", "reference"], indirect=True)
def test_at_fixed_sizes(name, runner):
    model = parse(*CASES[name])
    *_, feed = list_feeds(model, {"N": 1, "M": 1, "H": 4, "T": 3})
    feed.update({"at": np.array(1)} if "at" in feed else {})
    onnx.save(model, runner.folder / "m.onnx")
    expected = [Expected(name, array) for array in run_onnxruntime(model, feed)]
    compare(runner.run(runner.folder / "m.onnx", list(feed.values())), expected)


def compile_text(inputs, nodes, **options):
    return nnopt.compile(parse(inputs, nodes).SerializeToString(), threads=1, **options)


def test_a_loop_that_never_runs_gives_empty_stacks():
    nodes = loop("y", 'count, ""', "", "row", "row = Neg(x)")
    assert compile_text("int64 count, float[N, 2] x", nodes)(-3, np.ones((5, 2))).shape == (0, 5, 2)


def test_a_long_loop_keeps_all_that_it_collects():
    """The stack passes the size at which its memory changes to huge pages."""
    nodes = loop("y", 'count, ""', "", "row", "row = Add(x, i)")
    x = np.arange(16)
    stack = compile_text("int64 count, int64[16] x", nodes)(50_000, x)
    np.testing.assert_array_equal(stack, np.arange(50_000)[:, None] + x)


def test_a_scan_output_may_not_change_its_shape():
    nodes = loop("y", 'count, ""', "", "row", "row = Range(i0, i, i1)")
    model = compile_text("int64 count", nodes)
    with pytest.raises(nnopt.Error, match="scan output whose shape changes"):
        model(2)
    assert model(1).shape == (1, 0)


def test_a_branch_that_cannot_run_fails_only_when_taken():
    model = compile_text("bool p, float[2, 3] x", branch("p", "t = MatMul(x, w)", "t = Neg(x)"))
    with pytest.raises(nnopt.Error, match="If takes its then_branch, which fails at 't'"):
        model(True, np.ones((2, 3)))
    np.testing.assert_array_equal(model(False, np.ones((2, 3))), -np.ones((2, 3)))


def test_an_output_whose_rank_follows_a_shape_is_compiled_for_that_shape():
    nodes = IS_ONE_ROW + branch("one", "t = Squeeze(x, l0)", "t = Identity(x)")
    model = compile_text("float[N, 2] x", nodes)
    assert [model(np.ones((rows, 2))).shape for rows in (1, 3)] == [(2,), (3, 2)]


def test_a_signal_ends_an_endless_loop():
    nodes = loop("y", '"", yes, x', "float[] h", "next", "next = Add(h, half) more = Identity(p)")
    model = compile_text("bool p, float[2] x", nodes)
    old = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        with pytest.raises(KeyboardInterrupt):
            model(True, [0, 1])
    finally:
        signal.signal(signal.SIGALRM, old)
    np.testing.assert_array_equal(model(False, [0, 1]), [0.5, 1.5])


def test_a_scan_of_opset_8_has_a_length_for_each_sequence(tmp_path):
    nodes = """y, y2 = Scan<num_scan_inputs = 1, directions = [1], body = s (h, a) => (next, o) {
                 next = Add(h, a) o = Neg(next) }>(lengths, h0, x)"""
    model = parse("int64[2] lengths, float[2, 3] h0, float[2, 4, 3] x", nodes, opset=8)
    assert OpenModel(model, tmp_path).check(draw(model, {}, {"lengths": [4, 2]}), "scan")


@pytest.mark.parametrize("length", ["0", "T"])
def test_a_scan_of_nothing_keeps_its_state(length):
    nodes = """y, y2 = Scan<num_scan_inputs = 1, scan_input_directions = [1],
                 body = s (h, a) => (next, o) { next = Add(h, a) o = Neg(a) }>(h0, x)"""
    model = compile_text(f"float[2] h0, float[{length}, 2] x", nodes)
    state, stack = model([1, 2], np.zeros((0, 2)))
    assert (state.tolist(), stack.shape) == ([1, 2], (0, 2))


def test_a_body_that_cannot_run_fails_only_if_it_does():
    nodes = loop("y", 'count, "", x', "float[] h", "next", "next = MatMul(h, w)")
    model = compile_text("int64 count, float[2, 3] x", nodes)
    with pytest.raises(nnopt.Error, match="Loop runs its body, which fails at 'next'"):
        model(1, np.ones((2, 3)))
    np.testing.assert_array_equal(model(0, np.ones((2, 3))), np.ones((2, 3)))


def test_a_loop_that_changes_a_rank_must_run():
    nodes = loop("y", 'count, "", half', "float[] h", "next", "next = Add(h, x)")
    model = compile_text("int64 count, float[2] x", nodes)
    np.testing.assert_array_equal(model(1, [1, 2]), [1.5, 2.5])
    with pytest.raises(nnopt.Error, match="Loop must run its body"):
        model(0, [1, 2])
