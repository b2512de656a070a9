"""What `torch.compile` calls with each graph that it has captured."""

import functools
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch._subclasses.fake_tensor import unset_fake_temporarily
from torch.fx import GraphModule, Node
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols

from .._code import Settings
from . import _decompositions, _executors, _library, _training
from ._importer import Specs
from ._partition import Partition, restore_layout
from ._specs import Spec, describe_nodes, flatten, is_static
from ._splitting import Splitter

aten = torch.ops.aten
_OPTIONS = ("kernels", "precision", "strict_math")


def _choose_device(specs: Specs) -> torch.device:
    devices = (spec.device for spec in flatten(tuple(specs.values())) if isinstance(spec, Spec))
    return next((device for device in devices if device.type == "cuda"), torch.device("cpu"))


def _find_weights(module: GraphModule, specs: Specs) -> set[Node]:
    """Returns the parameters and buffers that are worth folding and packing."""
    metadata = torch._guards.TracingContext.get().fw_metadata
    inputs = module.graph.find_nodes(op="placeholder")[len(metadata.tokens) :]
    kept = (
        inputs[i] for i in metadata.static_input_indices if not metadata.input_info[i].mutates_data
    )
    return {
        node
        for node in kept
        if isinstance(specs[node], Spec)
        and is_static(specs[node].shape)
        and any(
            user.target is not aten.embedding.default or user.args[1] is node for user in node.users
        )
    }


def _fix_filter_shapes(module: GraphModule) -> None:
    """nn needs them static. Reading a symbolic size as a number has Dynamo guard on it."""
    for node in module.graph.find_nodes(op="call_function", target=aten.convolution.default):
        for size in node.args[1].meta["val"].shape:
            if not free_unbacked_symbols(size):
                int(size)


def _compile_graph(kind: str, settings: Settings, module: GraphModule, _: Sequence[Any]) -> Any:
    """`kind` is "inference", "forward" or "backward"."""
    for node in module.graph.find_nodes(
        op="call_function", target=aten._assert_tensor_metadata.default
    ):
        module.graph.erase_node(node)
    _fix_filter_shapes(module)
    specs = describe_nodes(module)
    device = _choose_device(specs)
    weights: Collection[Node] = _find_weights(module, specs) if kind == "inference" else ()
    # The graph's constants are real tensors.
    with unset_fake_temporarily():
        splitter = Splitter(module.graph, specs, device, weights)
    if missing := splitter.list_missing_operators():
        warnings.warn(
            f"nnopt leaves these operators to PyTorch: {', '.join(missing)}", stacklevel=1
        )

    saved = _training.find_saved_images(module) if kind == "forward" else set()
    create_partition = functools.partial(
        Partition,
        specs=specs,
        executor=_executors.choose_executor(device, settings),
        weights=weights,
        saved=saved - splitter.find_operands_of_pytorch(),
        # A NaN that the forward graph has kept is in the gradient of its results already.
        keeps_nan=kind != "backward",
    )

    def adapt_input(graph: torch.fx.Graph, traced: Node, given: Node) -> Node:
        spec = specs[traced]
        if kind != "backward" or not isinstance(spec, Spec) or not spec.is_dense:
            return given
        return graph.call_function(restore_layout, (given, spec.order))

    return make_boxed_func(
        GraphModule(module, splitter.split(create_partition, adapt_input)).forward
    )


def backend(
    module: GraphModule,
    example_inputs: Sequence[Any],
    *,
    mode: str | None = None,
    options: Mapping[str, Any] | None = None,
) -> Callable[..., Any]:
    """Pass this, or its name "nnopt", as the `backend` of `torch.compile`.

    `options` may hold `kernels`, `precision` and `strict_math`, as `nnopt.compile` takes them.
    `mode` only tunes PyTorch's own back end, and has no effect.
    """
    if unknown := [name for name in options or () if name not in _OPTIONS]:
        raise TypeError(f"nnopt has no option {unknown[0]!r}; its options are {list(_OPTIONS)}")
    # Dynamo compiles again if the number of threads changes.
    settings = Settings(torch.get_num_threads(), cache_size=8, **options or {})
    _library.keep_layers_whole(module)
    compiler: Callable[..., Callable[..., Any]] = aot_autograd(
        inference_compiler=functools.partial(_compile_graph, "inference", settings),
        fw_compiler=functools.partial(_compile_graph, "forward", settings),
        bw_compiler=functools.partial(_compile_graph, "backward", settings),
        partition_fn=_training.divide,
        keep_inference_input_mutations=True,
        decompositions=_decompositions.get_table(),
    )
    return compiler(module, example_inputs)
