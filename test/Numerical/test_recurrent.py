"""LSTM, GRU and RNN on each of the ways to run them, against NumPy and ONNX Runtime."""

from dataclasses import dataclass, field

import numpy as np
import onnx
import pytest
from harness import Expected, Runner, compare
from onnx import helper, numpy_helper
from onnx_graph import run_onnxruntime
from open_graph import build

import nnopt

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
DEFAULTS = {"RNN": ["Tanh"], "GRU": ["Sigmoid", "Tanh"], "LSTM": ["Sigmoid", "Tanh", "Tanh"]}
OPERANDS = ["X", "W", "R", "B", "lens", "h", "c", "P"]
DEPTH = 5
# Each has its number of parameters.
FUNCTIONS = {
    "Sigmoid": (0, lambda x: 1 / (1 + np.exp(-x))),
    "Tanh": (0, np.tanh),
    "Relu": (0, lambda x: np.maximum(x, 0)),
    "Softplus": (0, lambda x: np.logaddexp(x, 0)),
    "Softsign": (0, lambda x: x / (1 + abs(x))),
    "Elu": (1, lambda x, a: np.where(x > 0, x, a * np.expm1(x))),
    "LeakyRelu": (1, lambda x, a: np.where(x > 0, x, a * x)),
    "ThresholdedRelu": (1, lambda x, a: np.where(x < a, 0, x)),
    "Affine": (2, lambda x, a, b: a * x + b),
    "HardSigmoid": (2, lambda x, a, b: np.clip(a * x + b, 0, 1)),
    "ScaledTanh": (2, lambda x, a, b: a * np.tanh(b * x)),
}


@dataclass
class Layer:
    operator: str
    optional: str = "B h c"
    options: dict = field(default_factory=dict)
    hidden: int = 19
    has_constants: bool = True
    dtype: type = np.float32

    @property
    def directions(self):
        return 2 if self.options.get("direction") == "bidirectional" else 1

    def draw(self, steps, batch):
        """Returns all operands, with the steps first. The weights are the same at all sizes."""
        rng = np.random.default_rng(0)
        count, hidden, rows = self.directions, self.hidden, GATES[self.operator] * self.hidden
        arrays = {
            "W": rng.standard_normal((count, rows, DEPTH)) / DEPTH**0.5,
            "R": rng.standard_normal((count, rows, hidden)) / hidden**0.5 / 2,
            "B": rng.uniform(-0.5, 0.5, (count, 2 * rows)),
            "P": rng.uniform(-0.5, 0.5, (count, 3 * hidden)),
            "X": rng.standard_normal((steps, batch, DEPTH)),
            "h": rng.standard_normal((count, batch, hidden)),
            "c": rng.standard_normal((count, batch, hidden)),
        }
        arrays = {name: array.astype(self.dtype) for name, array in arrays.items()}
        arrays["lens"] = np.resize([steps, steps // 2, 0, min(steps, 1)], batch).astype(np.int32)
        names = OPERANDS if self.operator == "LSTM" else OPERANDS[:6]
        return {n: arrays[n] for n in names if n in ["X", "W", "R", *self.optional.split()]}

    def arrange(self, array):
        return array.swapaxes(0, 1) if self.options.get("layout") else array

    def feed(self, arrays):
        return {
            name: np.ascontiguousarray(self.arrange(array) if name in "Xhc" else array)
            for name, array in arrays.items()
            if not (self.has_constants and name in "WRBP")
        }

    def build(self, is_open=True):
        # No other dimension has one of these sizes.
        arrays, symbols = self.draw(7, 6), {7: "T", 6: "N"} if is_open else {}
        fed = self.feed(arrays)
        names = [name if name in arrays else "" for name in OPERANDS]
        is_lstm = self.operator == "LSTM"
        results = ["y", "y_h"] + ["y_c"] * is_lstm
        node = helper.make_node(
            self.operator,
            names[: 6 + 2 * is_lstm],
            results,
            hidden_size=self.hidden,
            **self.options,
        )
        inputs = [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(x.dtype), [symbols.get(n, n) for n in x.shape]
            )
            for name, x in fed.items()
        ]
        graph = helper.make_graph(
            [node],
            "layer",
            inputs,
            [onnx.ValueInfoProto(name=name) for name in results],
            [numpy_helper.from_array(x, name) for name, x in arrays.items() if name not in fed],
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 22)], ir_version=10)

    def list_functions(self):
        lists = [iter(self.options.get(f"activation_{name}", [])) for name in ("alpha", "beta")]
        functions = []
        for name in self.options.get("activations", DEFAULTS[self.operator] * self.directions):
            count, function = FUNCTIONS[name]
            parameters = [next(values) for values in lists[:count]]
            functions.append(lambda x, f=function, p=parameters: f(x, *p))
        return np.split(np.array(functions), self.directions)

    def step(self, x, h, c, weights, functions):
        def f(v, number=0):
            bound = self.options.get("clip", np.inf)
            return functions[number](np.clip(v, -bound, bound))

        gates, size = GATES[self.operator], self.hidden
        wb, rb = weights.get("B", np.zeros(2 * gates * size)).reshape(2, gates, size)
        r = weights["R"].reshape(gates, size, size)
        direct = (weights["W"] @ x).reshape(gates, size) + wb
        sums = direct + r @ h + rb
        if self.operator == "RNN":
            return f(sums[0]), c
        if self.operator == "GRU":
            z, reset = f(sums[0]), f(sums[1])
            is_linear = self.options.get("linear_before_reset")
            past = reset * (r[2] @ h + rb[2]) if is_linear else r[2] @ (reset * h) + rb[2]
            return (1 - z) * f(direct[2] + past, 1) + z * h, c
        p = weights.get("P", np.zeros(3 * size)).reshape(3, size)
        i = f(sums[0] + p[0] * c)
        forget = 1 - i if self.options.get("input_forget") else f(sums[2] + p[2] * c)
        c = forget * c + i * f(sums[3], 1)
        return f(sums[1] + p[1] * c) * functions[2](c), c

    def compute(self, arrays):
        steps, batch, _ = arrays["X"].shape
        y = np.zeros((steps, self.directions, batch, self.hidden))
        last = np.zeros((2, self.directions, batch, self.hidden))
        for d, functions in enumerate(self.list_functions()):
            weights = {n: x[d].astype(float) for n, x in arrays.items() if n in "WRBP"}
            goes_back = d == 1 or self.options.get("direction") == "reverse"
            for b, length in enumerate(arrays.get("lens", [steps] * batch)):
                state = [arrays[n][d, b] if n in arrays else np.zeros(self.hidden) for n in "hc"]
                for t in range(length)[:: -1 if goes_back else 1]:
                    state = self.step(arrays["X"][t, b], *state, weights, functions)
                    y[t, d, b], last[:, d, b] = state[0], state
        results = [y.transpose(2, 0, 1, 3) if self.options.get("layout") else y]
        results += map(self.arrange, last[: 2 if self.operator == "LSTM" else 1])
        return [result.astype(self.dtype) for result in results]

    def check(self, run, steps, batch):
        arrays = self.draw(steps, batch)
        expected = [Expected(f"{steps} steps of {batch}", x) for x in self.compute(arrays)]
        compare(list(run(self.feed(arrays))), expected)


BOTH = {"direction": "bidirectional"}
BACK = {"direction": "reverse"}
LINEAR = {"linear_before_reset": 1}


def using(names, alphas=(), betas=()):
    lists = {"activations": names.split(), "activation_alpha": alphas, "activation_beta": betas}
    return {name: values for name, values in lists.items() if values}


# oneDNN has a primitive for these.
ORDINARY = {
    "lstm": Layer("LSTM", options=BOTH),
    "lstm_bare": Layer("LSTM", "", BACK, hidden=1),
    "lstm_peepholes": Layer("LSTM", "B c P", BOTH, has_constants=False),
    "lstm_batch_first": Layer("LSTM", "h P", {"layout": 1}),
    "lstm_f16": Layer("LSTM", "h c", BOTH, dtype=np.float16),
    "gru": Layer("GRU", options=BOTH | {"layout": 1}),
    "gru_linear": Layer("GRU", options=BOTH | LINEAR),
    "gru_linear_bare": Layer("GRU", "", BACK | LINEAR, has_constants=False),
    "rnn": Layer("RNN", options=BOTH),
    "rnn_leaky": Layer("RNN", options=using("LeakyRelu", [0.25])),
}
UNUSUAL = {
    "lstm_lengths": Layer("LSTM", "B lens h c P", BOTH | {"clip": 0.75}),
    "lstm_coupled": Layer(
        "LSTM", options={"input_forget": 1} | using("HardSigmoid Tanh Relu", [0.25], [0.4])
    ),
    "gru_lengths": Layer("GRU", "B lens h", BOTH | {"clip": 0.75}),
    "gru_linear_lengths": Layer("GRU", "B lens", BACK | LINEAR | {"clip": 0.75}),
    "rnn_lengths": Layer("RNN", "lens h", BOTH | using("Affine Elu", [0.5, 1.5], [0.25])),
}
# No kernel takes these.
LOOPS = {
    "lstm_rare": Layer("LSTM", options=using("Softsign ScaledTanh Softplus", [1.5], [0.5])),
    "gru_rare": Layer("GRU", options=LINEAR | using("Sigmoid ThresholdedRelu", [0.25])),
    "gru_f64": Layer("GRU", "lens h", BOTH, dtype=np.float64),
}
LAYERS = ORDINARY | UNUSUAL | LOOPS


@pytest.mark.parametrize("name", LAYERS)
@pytest.mark.parametrize("kernels", ["auto", "onednn"])
def test_open_sizes(name, kernels):
    layer = LAYERS[name]
    model = nnopt.compile(layer.build(), threads=2, kernels=kernels)
    for steps, batch in (7, 6), (1, 1), (0, 2), (3, 0), (4, 21), (2, 1):
        layer.check(lambda feed: model.run(feed).values(), steps, batch)
    assert not model._code.refusals
    used = {time.op for time in model.profile(**layer.feed(layer.draw(7, 6)))}
    assert ("native.recurrence" in used) == (kernels == "auto" and name not in LOOPS)
    assert ("dnnl.rnn" in used) == (kernels == "onednn" and name in ORDINARY)


@pytest.mark.parametrize("name", ["lstm_lengths", "gru_linear", "rnn"])
@pytest.mark.parametrize("flag", ["--reference", "-O0"])
def test_static_sizes(name, flag, tmp_path):
    layer, path = LAYERS[name], tmp_path / "model.onnx"
    onnx.save(layer.build(is_open=False), path)
    layer.check(lambda feed: Runner(tmp_path, [flag]).run(path, list(feed.values())), 7, 6)


@pytest.mark.parametrize(
    "name", [n for n, x in LAYERS.items() if x.dtype == np.float32 and "layout" not in x.options]
)
def test_onnxruntime_has_the_same_meaning(name):
    """It has no kernels for the other layers."""
    layer = LAYERS[name]
    layer.check(lambda feed: run_onnxruntime(layer.build(), feed), 7, 6)


@pytest.mark.parametrize(
    "layer",
    [
        Layer("LSTM", "lens c P", BOTH, 150),
        Layer("GRU", "lens h", {}, 230),
        Layer("RNN", "h", {}, 400),
    ],
    ids=lambda layer: layer.operator,
)
def test_threads_share_hidden_units(layer):
    model = nnopt.compile(layer.build(), threads=4)
    for steps, batch in (5, 1), (4, 3), (3, 9), (2, 17):
        layer.check(lambda feed: model.run(feed).values(), steps, batch)


@pytest.mark.parametrize("length", [-1, 4])
def test_length_out_of_range(length):
    layer = LAYERS["rnn_lengths"]
    feed = layer.feed(layer.draw(3, 2)) | {"lens": np.array([1, length], np.int32)}
    with pytest.raises(nnopt.Error, match="'sequence_lens' to lie between 0 and"):
        nnopt.compile(layer.build(), threads=1).run(feed)


@pytest.mark.parametrize("kernels", ["auto", "onednn"])
def test_strict_math_keeps_nan(kernels):
    model = build("float[2, 1, 3] x", "y = GRU<hidden_size=2>(x, W{1, 6, 3}, W{1, 6, 2})")
    x = np.zeros((2, 1, 3), np.float32)
    x[1, 0, 0] = np.nan
    y = nnopt.compile(model, strict_math=True, kernels=kernels)(x)
    assert np.isnan(y).reshape(2, 2).tolist() == [[False, False], [True, True]]


@pytest.mark.parametrize(("dtype", "per_row"), [(np.int8, True), (np.uint8, False)])
def test_dynamic_quantize_lstm(dtype, per_row):
    layer = Layer("LSTM", "B lens h c P", BOTH)
    proto, arrays = layer.build(), layer.draw(7, 6)
    node, tensors = proto.graph.node[0], {x.name: x for x in proto.graph.initializer}
    node.op_type, node.domain = "DynamicQuantizeLSTM", "com.microsoft"
    proto.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    for name in "WR":
        # Seven bits keep ONNX Runtime's sums from saturating.
        scale = abs(arrays[name]).max(axis=2 if per_row else (1, 2), keepdims=True) / 60
        steps, zero = np.rint(arrays[name] / scale), 0 if dtype == np.int8 else 64
        arrays[name] = steps * scale
        stored = (steps + zero).astype(dtype).transpose(0, 2, 1)
        tensors[name].CopyFrom(numpy_helper.from_array(stored, name))
        parameters = {"scale": scale.squeeze(), "zero": np.full(scale.squeeze().shape, zero, dtype)}
        for suffix, value in parameters.items():
            node.input.append(f"{name}_{suffix}")
            proto.graph.initializer.append(numpy_helper.from_array(value, node.input[-1]))

    feed, expected = layer.feed(arrays), layer.compute(arrays)
    results = nnopt.compile(proto).run(feed).values()
    compare(list(results), [Expected("dequantised weights", x) for x in expected])
    # ONNX Runtime rounds the activations to 8 bits as well.
    for theirs, exact in zip(run_onnxruntime(proto, feed), expected, strict=True):
        np.testing.assert_allclose(theirs, exact, atol=0.05)


def test_each_direction_of_an_rnn_may_have_its_own_alpha():
    options = 'direction="bidirectional", activations=["Tanh", "LeakyRelu"]'
    nodes = f"y = RNN<hidden_size=4, {options}, activation_alpha=[0.0, 0.5]>"
    model = build("float[3, 2, 3] x", nodes + "(x, W{2, 4, 3}, W{2, 4, 4})")
    x = np.random.default_rng(0).standard_normal((3, 2, 3), np.float32)
    (expected,) = run_onnxruntime(model, {"x": x})
    compare([nnopt.compile(model)(x)], [Expected("y", expected)])
