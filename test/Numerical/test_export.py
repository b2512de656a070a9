"""Exports to ONNX, which ONNX Runtime must run as it does their originals."""

import subprocess
from collections import Counter

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from test_conformance import CASES, load_graph

import nnopt


def run(model, feed):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feed)


def assert_close(actual, expected):
    for got, wanted in zip(actual, expected, strict=True):
        if wanted.dtype.kind == "f":
            tolerance = 1e-4 if wanted.dtype != np.float16 else 2e-3
            np.testing.assert_allclose(
                got, wanted, rtol=tolerance, atol=tolerance / 10, strict=True
            )
        else:
            np.testing.assert_array_equal(got, wanted, strict=True)


def parse(text, opset=18, **constants):
    imports = f'["" : {opset}, "com.microsoft" : 1]'
    model = onnx.parser.parse_model(f"<ir_version: 10, opset_import: {imports}> g {text}")
    model.graph.initializer.extend(
        x if isinstance(x, TensorProto) else numpy_helper.from_array(np.asarray(x), name)
        for name, x in constants.items()
    )
    return model


def noise(*shape, dtype=np.float32):
    return np.random.default_rng(sum(shape)).standard_normal(shape).astype(dtype)


def count(graph):
    counts = Counter(node.op_type for node in graph.node)
    for node in graph.node:
        for attribute in node.attribute:
            counts += count(attribute.g)
    return counts


def compare(model, exported, *feeds):
    """Returns the export's operators."""
    onnx.checker.check_model(exported, full_check=True)
    for feed in feeds:
        assert_close(run(exported, feed), run(model, feed))
    return count(exported.graph)


def check(model, *feeds, **options):
    return compare(model, nnopt.optimize(model, **options), *feeds)


def export_through_ir(model, folder, *passes, **options):
    onnx.save(model, folder / "m.onnx")
    subprocess.run(
        ["nnopt-translate", "--import-onnx", "m.onnx", "-o", "m.mlir"], cwd=folder, check=True
    )
    if passes:
        subprocess.run(["nnopt-opt", "m.mlir", *passes, "-o", "m.mlir"], cwd=folder, check=True)
    return onnx.load_from_string(nnopt.optimize(folder / "m.mlir", **options))


@pytest.mark.parametrize("opset", [None, 22])
def test_conformance(opset):
    """No single operator comes back as more than one node, unless the opset changes."""
    problems, compared = [], 0
    for case, own in CASES.items():
        if "expanded" in case.name or (opset and own >= opset):
            continue
        graph, arrays = load_graph(case)
        constants = {tensor.name for tensor in graph.initializer}
        names = [info.name for info in graph.input if info.name not in constants]
        feed = dict(zip(names, arrays, strict=True))
        model = helper.make_model(
            graph, ir_version=11, opset_imports=[helper.make_opsetid("", own)]
        )
        exported = nnopt.optimize(model, opset=opset)
        # ONNX's own definition of this operator fails the full check.
        onnx.checker.check_model(exported, full_check=case.name != "test_mvn")
        if (
            not opset
            and own > 8
            and len(exported.graph.node) > len(graph.node) + len(graph.output) - 1
        ):
            problems.append(f"{case.name}: {count(exported.graph)}")
        try:
            expected = run(model, feed)
        except Exception:  # ONNX Runtime lacks the opset or a type, and has no base class for that.
            continue
        # ONNX Runtime 1.26 has no inverse of a real DFT, and does not say so.
        if "irfft" in case.name:
            continue
        try:
            assert_close(run(exported, feed), expected)
        except Exception as error:
            problems.append(f"{case.name}: {error}")
        compared += 1
    assert not problems, "\n".join(problems)
    assert compared > (300 if opset else 800)


def test_keras_block_keeps_one_transpose():
    model = parse(
        """(float[N, H, W, 4] x) => (float[N, 8] y) {
            a = Transpose<perm = [0, 3, 1, 2]>(x)
            b = Conv<pads = [1, 1, 1, 1]>(a, w)
            c = Transpose<perm = [0, 2, 3, 1]>(b)
            d = Mul(c, scale)
            e = Add(d, shift)
            f = Relu(e)
            g = Concat<axis = 3>(f, x)
            h = Transpose<perm = [0, 3, 1, 2]>(g)
            i = MaxPool<kernel_shape = [2, 2]>(h)
            j = Transpose<perm = [0, 2, 3, 1]>(i)
            y = ReduceMean<keepdims = 0>(j, axes)
        }""",
        w=noise(4, 4, 3, 3),
        scale=noise(4),
        shift=noise(1, 4),
        axes=[1, 2],
    )
    counts = check(model, {"x": noise(1, 5, 6, 4)}, {"x": noise(3, 2, 9, 4)})
    assert (counts["Transpose"], counts["Mul"], counts["Add"]) == (1, 0, 0)


ATTENTION = """(float[B, S, 8] x, float[M, 1, 1, L] mask) => (float[N, S, 8] y) {
    shape = Shape(x)
    batch = Gather(shape, zero)
    tokens = Gather(shape, one)
    split = Concat<axis = 0>(batch, tokens, heads)
    parts = Reshape(x, split)
    q = Transpose<perm = [0, 2, 1, 3]>(parts)
    k = Transpose<perm = [0, 2, 3, 1]>(parts)
    products = MatMul(q, k)
    scaled = Div(products, two)
    scores = Add(scaled, mask)
    weights = Softmax<axis = 3>(scores)
    mixed = MatMul(weights, q)
    rows = Transpose<perm = [0, 2, 1, 3]>(mixed)
    y = Reshape(rows, joined)
}"""


@pytest.mark.parametrize("opset", [9, 11, 18])
def test_open_sizes_need_no_arithmetic_and_still_broadcast(opset):
    constants = {"zero": [0], "one": [1], "heads": [2, 4], "joined": [0, 0, 8]}
    model = parse(ATTENTION, opset, two=np.float32(2), **constants)
    counts = check(
        model,
        *(
            {"x": noise(rows, 5, 8), "mask": noise(masks, 1, 1, length)}
            for rows, masks, length in [(2, 2, 5), (3, 1, 5), (1, 3, 5), (2, 2, 1)]
        ),
    )
    assert not {"Shape", "Expand", "Concat"} & set(counts)


@pytest.mark.parametrize(("opset", "fused"), [(11, 0), (17, 1), (20, 2), (23, 3)])
def test_raised_ops_follow_the_opset(opset, fused):
    model = parse(
        """(float[1, 2, 5, 4] x) => (float[1, 2, 5, 4] y) {
            mean = ReduceMean<axes = [-1]>(x)
            centred = Sub(x, mean)
            squares = Mul(centred, centred)
            variance = ReduceMean<axes = [-1]>(squares)
            sum = Add(variance, epsilon)
            deviation = Sqrt(sum)
            normal = Div(centred, deviation)
            a = Mul(normal, gamma)
            b = Div(a, root)
            c = Erf(b)
            d = Add(c, one)
            e = Mul(a, d)
            q = Mul(e, half)
            k = Transpose<perm = [0, 1, 3, 2]>(x)
            scores = MatMul(q, k)
            weights = Softmax<axis = 3>(scores)
            y = MatMul(weights, x)
        }""",
        11,
        gamma=noise(4),
        **{
            name: np.float32(value)
            for name, value in {"epsilon": 1e-5, "root": 2**0.5, "one": 1, "half": 0.5}.items()
        },
    )
    counts = check(model, {"x": noise(1, 2, 5, 4)}, opset=opset)
    operators = ["LayerNormalization", "Gelu", "Attention"]
    assert [name for name in operators if counts[name]] == operators[:fused]


def test_a_reshape_of_nothing_stays_valid():
    model = parse(
        """(float[N, 6] x) => (float[2, N, 3] y) {
            rows = Shape<end = 1>(x)
            shape = Concat<axis = 0>(two, rows, three)
            y = Reshape<allowzero = 1>(x, shape)
        }""",
        two=[2],
        three=[3],
    )
    check(model, {"x": noise(4, 6)}, {"x": noise(0, 6)})


def test_loop_collects_its_outputs_and_carries_no_weights():
    model = parse(
        """(int64 n, float[B, 3] x) => (float[B, 3] last, float[T, B, 3] all) {
            last, unused, all = Loop<body = step (int64 i, bool go, float[B, 3] h, float[3, 3] m)
                => (bool on, float[B, 3] next, float[3, 3] same, float[B, 3] item) {
                on = Identity(go)
                product = MatMul(h, m)
                next = Tanh(product)
                same = Identity(m)
                item = Neg(next)
            }>(n, true, x, w)
        }""",
        w=noise(3, 3),
        true=True,
    )
    exported = nnopt.optimize(model)
    compare(model, exported, *({"n": np.array(n), "x": noise(2, 3)} for n in (1, 4)))
    (loop,) = (node for node in exported.graph.node if node.op_type == "Loop")
    body = loop.attribute[0].g
    assert not count(body)["Concat"]
    assert not {each.name for each in exported.graph.initializer if each.dims == [3, 3]} & {
        *loop.input
    }


def test_branches_share_their_weights():
    model = parse(
        """(bool c, float[N, 64] x) => (float[N, 64] y) {
            y = If<then_branch = a () => (float[N, 64] p) { p = MatMul(x, w) },
                   else_branch = b () => (float[N, 64] q) {
                       r = Relu(x)
                       q = MatMul(r, copy)
                   }>(c)
        }""",
        w=noise(64, 64),
        copy=noise(64, 64),
    )
    exported = nnopt.optimize(model)
    feeds = ({"c": np.array(c), "x": noise(2, 64)} for c in (True, False))
    assert compare(model, exported, *feeds)["If"] == 1
    assert exported.ByteSize() < 0.6 * model.ByteSize()


@pytest.mark.parametrize(
    "nodes",
    [
        "t = Transpose(w) u = MatMul(x, t) y = MatMul(u, w)",
        "t = Cast<to = 1>(half) y = MatMul(x, t)",
        "t = Add(column, row) y = MatMul(x, t)",
        "t = ConstantOfShape<value = float[1] {1}>(square) u = Trilu(t) y = MatMul(x, u)",
        "t = DequantizeLinear(bytes, scale) y = MatMul(x, t)",
    ],
    ids=["tied", "widened", "broadcast", "mask", "quantised"],
)
def test_folding_does_not_bloat(nodes):
    constants = {
        "w": noise(128, 128),
        "half": noise(128, 128, dtype=np.float16),
        "bytes": (9 * noise(128, 128)).astype(np.int8),
        "scale": np.float32(0.1),
        "column": noise(128, 1),
        "row": noise(128),
        "square": [128, 128],
    }
    used = {name: x for name, x in constants.items() if name in nodes}
    model = parse(f"(float[2, 128] x) => (float[2, 128] y) {{ {nodes} }}", **used)
    exported = nnopt.optimize(model)
    onnx.checker.check_model(exported, full_check=True)
    feed = {"x": noise(2, 128)}
    np.testing.assert_allclose(run(exported, feed), run(model, feed), rtol=1e-4, atol=1e-3)
    assert exported.ByteSize() < model.ByteSize() + 500


def test_four_bit_weights_stay_packed():
    packed = np.random.default_rng(0).bytes(64 * 33 // 2)
    model = parse(
        """(float[2, 64] x) => (float[2, 33] y) {
            t = DequantizeLinear<axis = 0, block_size = 32>(w, scales)
            y = MatMul(x, t)
        }""",
        21,
        w=helper.make_tensor("w", TensorProto.INT4, [64, 33], packed, raw=True),
        scales=noise(2, 33) / 8,
    )
    exported = nnopt.optimize(model)
    assert compare(model, exported, {"x": noise(2, 64)}) == {"DequantizeLinear": 1, "MatMul": 1}
    assert packed in exported.SerializeToString()


@pytest.mark.parametrize("opset", [13, 21])
def test_quantised_contrib_stays_unless_expanded(opset):
    model = parse(
        """(float[N, 64] x) => (float[N, 16] y) {
            t = com.microsoft.MatMulNBits<K = 64, N = 16, bits = 4, block_size = 32>(x, w, scales)
            y = com.microsoft.Gelu(t)
        }""",
        opset,
        w=np.random.default_rng(0).integers(0, 256, (16, 2, 16), np.uint8),
        scales=noise(32) / 16,
    )
    feed = {"x": noise(3, 64)}
    assert check(model, feed) == {"MatMulNBits": 1, "Gelu": 1}
    exported = nnopt.optimize(model, contrib="expand")
    compare(model, exported, feed)
    assert [each.domain for each in exported.opset_import] == [""]
    assert exported.ByteSize() < 4 * 64 * 16


def test_float_contrib_is_expanded_unless_kept():
    text = "(float[N, 4] x) => (float[N, 4] y) { y = com.microsoft.BiasGelu(x, b) }"
    model, feed = parse(text, 20, b=noise(4)), {"x": noise(3, 4)}
    assert check(model, feed) == {"Add": 1, "Gelu": 1}
    assert check(model, feed, contrib="keep") == {"BiasGelu": 1}


def test_what_cannot_be_imported_stays():
    model = parse(
        """(float[N, 2, 2] x) => (float[N, 2, 2] y, float[2, 2] z) {
            a = Identity(x)
            b = com.microsoft.Inverse(a)
            y = Add(b, x)
            c = Squeeze(x)
            z = Relu(c)
        }"""
    )
    counts = check(model, {"x": noise(1, 2, 2)}, {"x": noise(3, 2, 2)})
    assert counts == {"Inverse": 1, "Add": 1, "Squeeze": 1, "Relu": 1}


@pytest.mark.parametrize("inside", [True, False])
def test_a_branch_stays_with_what_cannot_be_imported(inside):
    inverse = "b = com.microsoft.Inverse(x)"
    model = parse(
        f"""(bool c, float[2, 2] x) => (float[2, 2] y) {{
            {"" if inside else inverse}
            y = If<then_branch = a () => (float[2, 2] p) {{
                       {inverse if inside else ""}
                       p = Neg(b)
                   }},
                   else_branch = b () => (float[2, 2] q) {{ q = Add(x, w) }}>(c)
        }}""",
        w=noise(2),
    )
    counts = check(model, *({"c": np.array(c), "x": noise(2, 2)} for c in (True, False)))
    assert counts == count(model.graph)


@pytest.mark.parametrize(
    "nodes",
    [
        """s = SplitToSequence(x) y = SequenceAt(s, n)""",
        """s = SequenceEmpty()
        t = Loop<body = b (int64 i, bool go, seq(float[N, 3]) u) => (bool on, seq(float[N, 3]) v) {
            on = Identity(go)
            item = Neg(x)
            v = SequenceInsert(u, item)
        }>(n, , s)
        y = ConcatFromSequence<axis = 0>(t)""",
        """y = Scan<num_scan_inputs = 1, body = b (float[3] row) => (float[3] item) {
            item = Mul(row, row)
        }>(x)""",
    ],
    ids=["split", "loop", "scan"],
)
def test_scans_and_open_sequences_stay(nodes):
    text = f"(int64 n, float[N, 3] x) => (float[M, 3] z) {{ {nodes} z = Identity(y) }}"
    model = parse(text)
    counts = check(model, {"n": np.array(2), "x": noise(4, 3)})
    assert counts + Counter(["Identity"]) == count(model.graph)


def test_random_nodes_are_neither_folded_nor_merged():
    model = parse(
        """() => (float[4] y) {
            a = RandomUniform<shape = [4], seed = 1.0>()
            b = RandomUniform<shape = [4], seed = 1.0>()
            y = Add(a, b)
        }"""
    )
    assert check(model, {})["RandomUniform"] == 2


FROM_IR = {
    "fused": "a = Conv<pads = [1, 1, 1, 1]>(x, w, b) c = Add(a, x) d = Relu(c) "
    "y = AveragePool<kernel_shape = [2, 2]>(d)",
    "halved": 'y = Resize<mode = "linear">(x, , half)',
    "nearest": "y = Resize(x, , thrice)",
    "padded": 'y = Pad<mode = "reflect">(x, pads)',
    "reversed": "y = Slice(x, last, first, last, back)",
    "sorted": "y, i = TopK(x, two)",
    "found": "m = Greater(x, one) i = NonZero(m) y = Cast<to = 1>(i)",
    "quantised": "q = QuantizeLinear(x, b) y = DequantizeLinear(q, b)",
    "recurrent": "s = ReduceMax<keepdims = 0>(x, last) t = Transpose<perm = [2, 0, 1]>(s) "
    "y = GRU<hidden_size = 2, linear_before_reset = 1>(t, gates, hidden, biases)",
}


@pytest.mark.parametrize("passes", [[], ["--nn-optimize=force-data-format=NHWC"]])
@pytest.mark.parametrize("name", FROM_IR)
def test_from_ir(name, passes, tmp_path):
    model = parse(
        f"(float[N, 4, H, W] x) => (float y) {{ {FROM_IR[name]} }}",
        w=noise(4, 4, 3, 3),
        b=np.float32([0.1, 0.2, 0.3, 0.4]),
        half=np.float32([1, 1, 0.5, 0.5]),
        thrice=np.float32([1, 1, 3, 3]),
        pads=[0, 0, 1, 2, 0, 0, 2, 1],
        last=[-1],
        first=[-99],
        back=[-2],
        two=[2],
        one=np.float32(1),
        gates=noise(1, 6, 4),
        hidden=noise(1, 6, 2),
        biases=noise(1, 12),
    )
    model.graph.output[0].type.tensor_type.ClearField("shape")
    exported = export_through_ir(model, tmp_path, *passes)
    compare(model, exported, {"x": noise(1, 4, 6, 8)}, {"x": noise(2, 4, 5, 3)})


@pytest.mark.parametrize("opset", [13, 14])
def test_hard_swish_in_doubles(opset):
    model = parse(
        """(double[9] x) => (double[9] y) {
            a = Add(x, three) b = Clip(a, zero, six) c = Mul(x, b) y = Div(c, six)
        }""",
        opset,
        three=3.0,
        zero=0.0,
        six=6.0,
    )
    counts = check(model, {"x": np.linspace(-4, 4, 9)})
    assert counts == {"Add": 1, "Clip": 1, "Div": 1, "Mul": 1}


def test_opset_that_only_a_function_imports():
    model = onnx.parser.parse_model(
        """<ir_version: 10, opset_import: ["" : 13, "local" : 1]>
        g (int64[2] x) => (float[2] y) { y = local.Encode(x) }
        <domain: "local", opset_import: ["" : 13, "ai.onnx.ml" : 2]>
        Encode (a) => (b) {
            b = ai.onnx.ml.LabelEncoder<keys_int64s = [0, 1], values_floats = [3.0, 4.0]>(a)
        }"""
    )
    assert check(model, {"x": np.int64([1, 0])}) == {"LabelEncoder": 1}


@pytest.mark.parametrize("piece, element", [("Relu", "float"), ("NonZero", "int64")])
def test_empty_scan_output(piece, element):
    model = parse(
        f"""(int64 n, float[N, 2] x) => ({element}[?, ?, ?] y) {{
            y = Loop<body = b (int64 i, bool c) => (bool d, {element}[?, ?] s) {{
                d = Identity(c) s = {piece}(x)
            }}>(n, "")
        }}""",
        13,
    )
    check(model, *({"n": np.array(3), "x": x} for x in (noise(3, 2), noise(0, 2), 0 * noise(3, 2))))


def test_opset_8_is_raised():
    model = parse(
        """(float[1, 2] a, float[1, 3, 2] x, float[N] u, float[M] v)
            => (float[1, 2] y, int64[1] size) {
            y = Scan<num_scan_inputs = 1, body = b (float[2] s, float[2] e) => (float[2] t) {
                t = Add(s, e)
            }>("", a, x)
            sum = Add(u, v)
            size = Shape(sum)
        }""",
        8,
    )
    exported = nnopt.optimize(model)
    assert exported.opset_import[0].version == 9
    compare(model, exported, {"a": noise(1, 2), "x": noise(1, 3, 2), "u": noise(1), "v": noise(3)})
