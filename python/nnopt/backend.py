"""ONNX's standard backend interface. It needs the `onnx` package."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import onnx.backend.base

from . import Error, Model, compile


class BackendRep(onnx.backend.base.BackendRep):
    def __init__(self, model: Model, output_names: Sequence[str]) -> None:
        self.model = model
        self._outputs = onnx.backend.base.namedtupledict("Outputs", output_names)

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes a list, a dict or one array. The result has both positions and names."""
        if isinstance(inputs, Mapping):
            results = self.model(**inputs)
        else:
            results = self.model(*(inputs if isinstance(inputs, list | tuple) else [inputs]))
        return self._outputs(*(results if isinstance(results, tuple) else [results]))


class Backend(onnx.backend.base.Backend):
    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        try:
            cls.prepare(model, device, **kwargs)
        except (Error, ValueError):
            return False
        return True

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> BackendRep:
        """Passes on those of `kwargs` that `nnopt.compile` takes: test runners add their own."""
        if not cls.supports_device(device):
            raise ValueError(f"nnopt runs on the CPU, not on {device!r}")
        options = {name: kwargs[name] for name in compile.__kwdefaults__ or () if name in kwargs}
        return BackendRep(compile(model, **options), [output.name for output in model.graph.output])

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Any = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """Integer inputs become constants, since they may give the result's shape."""
        names = [name for name in node.input if name]
        given = inputs if isinstance(inputs, Mapping) else dict(zip(names, inputs, strict=True))
        arrays = {name: np.asarray(value) for name, value in given.items()}
        constants = {name for name, array in arrays.items() if array.dtype.kind == "i"}
        variables = {name: array for name, array in arrays.items() if name not in constants}
        graph = onnx.helper.make_graph(
            [node],
            "node",
            [
                onnx.helper.make_tensor_value_info(
                    name, onnx.helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
                )
                for name, array in variables.items()
            ],
            [onnx.helper.make_empty_tensor_value_info(name) for name in node.output if name],
            [onnx.numpy_helper.from_array(arrays[name], name) for name in constants],
        )
        version = kwargs.get("opset_version") or onnx.defs.get_schema(node.op_type).since_version
        opset = onnx.helper.make_opsetid("", version)
        model = onnx.helper.make_model(graph, opset_imports=[opset])
        return cls.prepare(model, device, **kwargs).run(variables)


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
