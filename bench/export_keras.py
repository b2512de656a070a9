"""Exports a Keras application to ONNX with its batch norms still in pieces."""

import argparse
from collections import Counter
from unittest.mock import patch

import keras
import numpy as np
import onnx
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
from tf2onnx import tfonnx

OPSET = 17
CALIBRATION_BATCH = 4
# The constructor, and how many batch norms its network has.
ARCHITECTURES = {
    "densenet169": (keras.applications.DenseNet169, 169),
    "inception-v3": (keras.applications.InceptionV3, 94),
}


def randomise_batch_norms(model: keras.Model, rng: np.random.Generator) -> None:
    """Gives every parameter a distinct value, while activations stay near unit scale."""
    norms = [layer for layer in model.layers if isinstance(layer, keras.layers.BatchNormalization)]
    for norm in norms:
        channels = norm.moving_mean.shape
        if norm.scale:
            norm.gamma.assign(rng.uniform(0.5, 1.5, channels))
        # With shifts centred on zero, a deep random network amplifies rounding errors.
        norm.beta.assign(rng.normal(0.5, 0.25, channels))
        norm.momentum = 0.0  # One training step then stores the batch's own statistics.

    batch = rng.standard_normal((CALIBRATION_BATCH, *model.input_shape[1:]), dtype=np.float32)
    model(batch, training=True)

    for norm in norms:
        mean, variance = norm.moving_mean.numpy(), norm.moving_variance.numpy()
        norm.moving_mean.assign(mean + np.sqrt(variance) * rng.normal(0.0, 0.02, mean.shape))
        norm.moving_variance.assign(variance * rng.uniform(0.95, 1.05, variance.shape))


def bypass_variable_reads(graph_def: tf.compat.v1.GraphDef) -> None:
    """Freezing leaves an Identity after each weight, and tf2onnx would not see the constant."""
    constants = {node.name for node in graph_def.node if node.op == "Const"}
    reads = {
        node.name: node.input[0]
        for node in graph_def.node
        if node.op == "Identity" and node.input[0] in constants
    }
    for node in graph_def.node:
        node.input[:] = [reads.get(name, name) for name in node.input]


def convert(model: keras.Model) -> onnx.ModelProto:
    """Translates op by op: tf2onnx's usual entry points also run Grappler and its optimiser."""
    signature = tf.TensorSpec((1, *model.input_shape[1:]), tf.float32, name="input")
    traced = tf.function(lambda image: model(image, training=False))
    frozen = convert_variables_to_constants_v2(traced.get_concrete_function(signature))
    source, result = frozen.inputs[0].name, frozen.outputs[0].name
    graph_def = frozen.graph.as_graph_def(add_shapes=True)
    bypass_variable_reads(graph_def)
    with (
        tf.Graph().as_default() as graph,
        # These two have no switch, and would reduce each batch norm to one Mul and one Add.
        patch.object(tfonnx, "compute_const_folding_using_tf", return_value=({}, {})),
        patch.object(tfonnx, "rewrite_constant_fold", lambda _graph, ops: ops),
    ):
        tf.import_graph_def(graph_def, name="")
        translated = tfonnx.process_tf_graph(
            graph,
            opset=OPSET,
            input_names=[source],
            output_names=[result],
            tensors_to_rename={source: "input", result: "logits"},
        )
    converted: onnx.ModelProto = translated.make_model(model.name)
    return converted


def check_decomposed(model: onnx.ModelProto, batch_norms: int) -> None:
    operators = Counter(node.op_type for node in model.graph.node)
    assert operators["BatchNormalization"] == 0, operators
    for piece in ("Sqrt", "Reciprocal"):
        assert operators[piece] == batch_norms, operators
    assert operators["Transpose"] >= 2 * operators["Conv"], operators


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("architecture", choices=ARCHITECTURES)
    parser.add_argument("output")
    args = parser.parse_args()

    constructor, batch_norms = ARCHITECTURES[args.architecture]
    keras.utils.set_random_seed(0)
    model = constructor(weights=None, classifier_activation=None)
    randomise_batch_norms(model, np.random.default_rng(0))
    converted = convert(model)
    check_decomposed(converted, batch_norms)
    onnx.checker.check_model(converted, full_check=True)
    onnx.save_model(converted, args.output, format="protobuf")


if __name__ == "__main__":
    main()
