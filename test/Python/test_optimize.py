"""The interface of nnopt.optimize."""

import numpy as np
import onnx
import onnx.parser
import pytest

import nnopt

WEIGHTS = np.arange(1024, dtype=np.float32).reshape(32, 32)


def make_model():
    model = onnx.parser.parse_model(
        """<ir_version: 8, opset_import: ["" : 13], producer_name: "maker", model_version: 7,
            doc_string: "About é", metadata_props: ["labels" : "cat,dog"]>
        net (float[batch, 32] x, int64[1] spare) => (float[batch, 32] y, float[batch, 32] x) {
            a = Identity(x)
            y = MatMul(a, w)
        }"""
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(WEIGHTS, "w"))
    model.graph.input[0].doc_string = "The features"
    return model


def test_keeps_the_interface_and_the_metadata():
    model = make_model()
    result = nnopt.optimize(model)
    onnx.checker.check_model(result, full_check=True)
    assert [(node.op_type, *node.input) for node in result.graph.node] == [("MatMul", "x", "w")]
    for each in model, result:
        each.graph.ClearField("node")
    assert result == model


def test_gives_what_it_is_given(tmp_path):
    model = make_model()
    onnx.save(model, tmp_path / "in.onnx")
    expected = nnopt.optimize(model).SerializeToString()
    assert nnopt.optimize(model.SerializeToString()) == expected
    assert nnopt.optimize(tmp_path / "in.onnx") == expected
    assert nnopt.optimize(model, tmp_path / "out.onnx") is None
    assert (tmp_path / "out.onnx").read_bytes() == expected


def test_replaces_a_model_and_its_external_data(tmp_path):
    path = tmp_path / "m.onnx"
    onnx.save(make_model(), path, save_as_external_data=True, location="m.onnx.data")
    nnopt.optimize(path, path, external_data=True)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["m.onnx", "m.onnx.data"]
    assert path.stat().st_size < 1000
    onnx.checker.check_model(path, full_check=True)
    (weights,) = onnx.load(path).graph.initializer
    np.testing.assert_array_equal(onnx.numpy_helper.to_array(weights), WEIGHTS)


def test_fixes_shapes_and_changes_the_opset():
    result = nnopt.optimize(make_model(), opset=21, input_shapes={"x": [3, None]})
    assert (result.opset_import[0].version, result.ir_version) == (21, 10)
    for info in result.graph.input[0], result.graph.output[0]:
        assert [dim.dim_value for dim in info.type.tensor_type.shape.dim] == [3, 32]


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"opset": 3}, nnopt.Error, "cannot export to opset 3"),
        ({"contrib": "drop"}, ValueError, "contrib must be one of"),
        ({"input_shapes": {"z": [1]}}, nnopt.Error, "no input 'z'"),
        ({"input_shapes": {"x": [1, 5]}}, nnopt.Error, "must have the shape"),
        ({"external_data": True}, nnopt.Error, "needs an output file"),
        ({"output": "/nonexistent/m.onnx"}, nnopt.Error, "cannot write"),
    ],
)
def test_refusals(options, kind, message):
    with pytest.raises(kind, match=message):
        nnopt.optimize(make_model(), **options)


def test_spares_the_weights_of_the_original(tmp_path):
    original, output = tmp_path / "original.onnx", tmp_path / "model.onnx"
    data = tmp_path / "model.onnx.data"
    onnx.save(make_model(), original, save_as_external_data=True, location=data.name)
    before = data.stat().st_ino
    for target in output, data:
        with pytest.raises(nnopt.Error, match="holds the weights"):
            nnopt.optimize(original, target, external_data=True)
    assert data.stat().st_ino == before and not output.exists()
    original.rename(output)
    nnopt.optimize(output, output, external_data=True)
    (weights,) = onnx.load(output).graph.initializer
    np.testing.assert_array_equal(onnx.numpy_helper.to_array(weights), WEIGHTS)


def test_a_node_may_have_the_name_of_a_value():
    model = make_model()
    model.graph.node[1].name = "y"
    assert [node.name for node in nnopt.optimize(model).graph.node] == ["y"]
