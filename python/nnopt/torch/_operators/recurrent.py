"""Recurrent layers, as `torch.export` leaves them. `torch.compile` does not trace them."""

from collections.abc import Sequence
from typing import Any

from .._graph import Value
from .._specs import Unsupported
from .table import Context, Results, aten, converts

# For each of nn's gates, its place among PyTorch's.
_GATE_ORDERS = {"lstm": [0, 3, 1, 2], "linear_gru": [1, 0, 2], "rnn": [0]}


def _stack_gates(cell: str, directions: Sequence[Value]) -> Value:
    order = _GATE_ORDERS[cell]
    graph, (rows, *rest) = directions[0].graph, directions[0].shape
    size = rows // len(order)
    gates = [each.slice(0, gate * size, size) for each in directions for gate in order]
    return graph.concat(gates, 0).reshape([len(directions), rows, *rest])


def _format_biases(cell: str, of_input: Value, of_hidden: Value) -> str:
    if cell != "linear_gru":
        return f" bias({of_input + of_hidden})"
    # The reset gate multiplies the last gate's hidden bias, so that one stays apart.
    size = of_hidden.shape[1] // 3
    last = of_hidden.slice(1, 2 * size, size)
    others = of_input.graph.concat(
        [of_hidden.slice(1, 0, 2 * size), of_input.like(0).expand(last.shape)], 1
    )
    return f" bias({of_input + others}) reset_bias({last})"


def _add_layer(operator: Any, cell: str, activation: str | None = None) -> None:
    @converts(operator)
    def run(
        context: Context,
        x: Value,
        initial: Value | Sequence[Value],
        parameters: Sequence[Value],
        has_biases: bool,
        layers: int,
        dropout: float,
        is_training: bool,
        is_bidirectional: bool,
        is_batch_first: bool,
    ) -> Results:
        states = [initial] if isinstance(initial, Value) else initial
        directions, kinds = 1 + is_bidirectional, 4 if has_biases else 2
        if (dropout and is_training) or len(parameters) != layers * directions * kinds:
            raise Unsupported("it has dropout or projections")
        x = x.swap(0, 1) if is_batch_first else x
        finals = []
        for layer in range(layers):
            own = parameters[layer * directions * kinds :][: directions * kinds]
            of_input, of_hidden, *biases = (
                _stack_gates(cell, own[kind::kinds]) for kind in range(kinds)
            )
            starts = [state.slice(0, layer * directions, directions) for state in states]
            text = f"recurrent<{cell}> {x}, {of_hidden} input_weights({of_input})"
            text += _format_biases(cell, *biases) if biases else ""
            for name, start in zip(["hidden", "cell"], starts, strict=False):
                text += f" initial_{name}({start})"
            if activation:
                text += f" activations = [{', '.join([f'#nn.gate<{activation}>'] * directions)}]"
            steps, batch, hidden = *x.shape[:2], of_hidden.shape[2]
            outputs, *ends = context.graph.emit_several(
                text,
                ((steps, batch, directions, hidden), x.dtype),
                *((start.shape, x.dtype) for start in starts),
            )
            x = outputs.reshape([steps, batch, directions * hidden])
            finals.append(ends)
        joined = (context.graph.concat(ends, 0) for ends in zip(*finals, strict=True))
        return x.swap(0, 1) if is_batch_first else x, *joined


_add_layer(aten.lstm.input, "lstm")
_add_layer(aten.gru.input, "linear_gru")
_add_layer(aten.rnn_tanh.input, "rnn")
_add_layer(aten.rnn_relu.input, "rnn", "relu")
