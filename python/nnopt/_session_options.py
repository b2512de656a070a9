"""Reads ONNX Runtime's options. One that would change an answer is honoured or refused."""

import contextlib
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._native import Error
from ._tensors import decode

if TYPE_CHECKING:
    from ._native import _Outline

CPU = "CPUExecutionProvider"
Providers = Sequence[str | tuple[str, Mapping[Any, Any]]]

# Every build of ONNX Runtime lists this one, which runs no standard operator.
_AZURE = "AzureExecutionProvider"
_FILES = {
    "optimized_model_filepath": "nnopt.optimize writes an optimised model",
    "enable_profiling": "nnopt.Model.profile times the layers",
}
_DATA_FOLDER = "session.model_external_initializers_file_folder_path"

# Threads may share one object of options, which `_quietly` changes for a moment.
_lock = threading.Lock()


def check_providers(
    providers: Providers | None, options: Sequence[Mapping[Any, Any]] | None
) -> None:
    """Warns of those that are not the CPU, as ONNX Runtime does if it lacks them."""
    if providers is None:
        return
    if isinstance(providers, str):
        providers = [providers]
    if not isinstance(providers, Sequence):
        raise ValueError(f"providers must be a sequence of names, not {providers!r}")
    if options and len(options) != len(providers):
        raise ValueError("providers and provider_options must have the same length")
    names = [each if isinstance(each, str) else each[0] for each in providers]
    if others := [name for name in names if name not in (CPU, _AZURE)]:
        warnings.warn(f"nnopt runs on the CPU, and does not use {others}", stacklevel=3)


def _field(number: int, *parts: bytes | int) -> bytes:
    """Encodes a field of a protobuf message: a number, or else the parts of a string."""

    def varint(value: int) -> bytes:
        return bytes([value & 127 | 128]) + varint(value >> 7) if value > 127 else bytes([value])

    if isinstance(parts[0], int):
        return varint(number * 8) + varint(parts[0])
    contents = b"".join(part for part in parts if isinstance(part, bytes))
    return varint(number * 8 + 2) + varint(len(contents)) + contents


def _encode_probe(symbols: Iterable[bytes], weights: Iterable[bytes], fed: set[bytes]) -> bytes:
    """Returns an ONNX model that has no nodes. It has an input for each symbol, and returns an
    empty initializer for each weight. Those that are `fed` are inputs too."""

    def floats(number: int, name: bytes, *shape: bytes) -> bytes:
        return _field(number, _field(1, name), _field(2, _field(1, _field(1, 1), *shape)))

    graph = [_field(2, b"probe")]
    for symbol in symbols:
        graph.append(floats(11, b"size " + symbol, _field(2, _field(1, _field(2, symbol)))))
    for name in weights:
        graph += [_field(5, _field(1, 0), _field(2, 1), _field(8, name)), floats(12, name)]
        if name in fed:
            graph.append(floats(11, name))
    return _field(1, 7) + _field(7, *graph) + _field(8, _field(2, 13))


@contextlib.contextmanager
def _quietly(options: Any) -> Iterator[None]:
    """Keeps a session with these options from writing files or logs, and starting threads."""
    quiet = {
        "optimized_model_filepath": "",
        "enable_profiling": False,
        "log_severity_level": 4,
        "intra_op_num_threads": 1,
        "inter_op_num_threads": 1,
    }
    saved = {name: getattr(options, name) for name in quiet}
    try:
        for name, value in quiet.items():
            setattr(options, name, value)
        yield
    finally:
        for name, value in saved.items():
            setattr(options, name, value)


def _create_session(model: bytes, options: Any) -> Any:
    # The program has probably replaced onnxruntime.InferenceSession.
    from onnxruntime.capi.onnxruntime_inference_collection import InferenceSession

    with _lock, _quietly(options):
        return InferenceSession(model, options, [CPU], enable_fallback=0)


def create_empty_session() -> Any:
    import onnxruntime

    return _create_session(_encode_probe([], [b"none"], set()), onnxruntime.SessionOptions())


class Options:
    """What a SessionOptions, or any object with its attributes, asks of one model.

    ONNX Runtime's own has methods that replace weights and fix sizes, and none that reads those
    back. So ONNX Runtime applies it to a tiny model, the probe, which has the same names.
    """

    def __init__(self, options: Any, outline: "_Outline") -> None:
        self.settings: dict[str, Any] = {}
        """Keywords of `nnopt.compile`."""
        self._probe: Any = None
        self._weights = dict.fromkeys(outline["weights"] or [b"no weights"])
        self._fed = outline["inputs"].keys() & outline["initializers"]
        self._shapes = {
            name: dims
            for name, dims in outline["inputs"].items()
            if dims is not None and name not in self._fed
        }
        if options is None:
            return

        with _lock:
            if (threads := getattr(options, "intra_op_num_threads", 0) or 0) > 0:
                self.settings["threads"] = threads
            for name, advice in _FILES.items():
                if getattr(options, name, None):
                    warnings.warn(f"nnopt writes no file for {name}; {advice}", stacklevel=3)
        if _get_entry(options, _DATA_FOLDER):
            raise ValueError(f"nnopt does not take {_DATA_FOLDER}; give it the model's path")
        if hasattr(options, "add_initializer"):
            self._read_hidden(options)

    def check_run(self, run_options: Any) -> None:
        if getattr(run_options, "terminate", False):
            raise Error("the run was ended, because its options have 'terminate' set")
        # An adapter feeds the initializers that are inputs too.
        if self._fed and hasattr(run_options, "add_active_adapter"):
            if self._probe is None:
                import onnxruntime

                self._read_hidden(onnxruntime.SessionOptions())
            self._check_weights(run_options, "an active adapter")

    def _read_hidden(self, options: Any) -> None:
        dims = (dim for shape in self._shapes.values() for dim in shape)
        symbols = list(dict.fromkeys(dim for dim in dims if dim and isinstance(dim, bytes)))
        try:
            self._probe = _create_session(_encode_probe(symbols, self._weights, self._fed), options)
        except Exception as error:
            raise ValueError(
                "nnopt cannot honour these session options, which may replace the model's "
                f"weights; ONNX Runtime says of a model with other weights: {error}"
            ) from None
        self._check_weights(None, "SessionOptions.add_initializer")

        fixed: dict[int | bytes, int] = {
            symbol: probed.shape[0]
            for symbol, probed in zip(symbols, self._probe.get_inputs(), strict=True)
            if isinstance(probed.shape[0], int)
        }
        self.settings["input_shapes"] = {
            decode(name): [dim if isinstance(dim, int) else fixed.get(dim) for dim in shape]
            for name, shape in self._shapes.items()
            if fixed.keys() & shape
        }

    def _check_weights(self, run_options: Any, culprit: str) -> None:
        feed = {
            each.name: np.zeros(each.shape if isinstance(each.shape[0], int) else 0, np.float32)
            for each in self._probe.get_inputs()
        }
        try:
            values = self._probe.run(None, feed, run_options)
        except Exception as error:
            raise ValueError(f"nnopt cannot replace weights by {culprit}: {error}") from None
        for name, value in zip(self._weights, values, strict=True):
            if value.size:
                raise ValueError(f"nnopt cannot replace the weight {decode(name)!r} by {culprit}")


def _get_entry(options: Any, key: str) -> str:
    try:
        return str(options.get_session_config_entry(key))
    except (AttributeError, RuntimeError):
        return ""
