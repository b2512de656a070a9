"""Stands in for onnxruntime.InferenceSession."""

import dataclasses
import functools
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from . import _compiling, _native, _session_options
from ._binding import IOBinding, to_array, to_ort_value
from ._model import compile
from ._session_options import CPU, Providers
from ._source import StrPath, read_model
from ._tensors import Array, TensorSpec, decode

Feed = Mapping[str, Any]
Dims = list[int | bytes] | None

_TYPE_NAMES = {"float32": "float", "float64": "double"}
# ONNX Runtime gives this for a model that has no version.
_NO_VERSION = 2**63 - 1


@dataclasses.dataclass(frozen=True)
class NodeArg:
    name: str
    type: str
    shape: list[int | str | None]


@dataclasses.dataclass(frozen=True)
class ModelMetadata:
    producer_name: str
    graph_name: str
    graph_description: str
    domain: str
    description: str
    version: int
    custom_metadata_map: dict[str, str]


def _describe(spec: TensorSpec, declared: Dims) -> NodeArg:
    """Programs test for the file's own symbols, even for those such as "?" that nnopt drops."""
    if declared is None or (spec.shape is not None and len(spec.shape) != len(declared)):
        declared = [b""] * len(spec.shape or ())
    shape: list[int | str | None] = []
    for written, known in zip(declared, spec.shape or [None] * len(declared), strict=True):
        if isinstance(known, int) or written == b"":
            shape.append(known)
        else:
            shape.append(written if isinstance(written, int) else decode(written))
    return NodeArg(spec.name, f"tensor({_TYPE_NAMES.get(spec.dtype.name, spec.dtype.name)})", shape)


def _to_scalar(value: Any) -> Any:
    """ONNX Runtime does not check the rank of an input that is declared as a scalar."""
    if isinstance(value, np.ndarray):
        return value.reshape(()) if value.ndim and value.size == 1 else value
    return _to_scalar(value[0]) if isinstance(value, list | tuple) and len(value) == 1 else value


class InferenceSession:
    """Takes the place of `onnxruntime.InferenceSession`, which need not be installed.

    Further keywords may be those of `nnopt.compile`. ONNX Runtime ignores the keywords that it
    does not know, and programs rely on that.
    """

    def __init__(
        self,
        path_or_bytes: StrPath | bytes,
        sess_options: Any = None,
        providers: Providers | None = None,
        provider_options: Sequence[Mapping[Any, Any]] | None = None,
        **kwargs: Any,
    ) -> None:
        # Optimum, insightface and others read these attributes of ONNX Runtime's.
        is_path = isinstance(path_or_bytes, str | os.PathLike)
        self._model_path = os.fspath(path_or_bytes) if is_path else None
        self._model_bytes = None if is_path else path_or_bytes
        self._sess_options = sess_options
        self._providers = [CPU]
        self._provider_options: dict[str, dict[str, str]] = {CPU: {}}
        _session_options.check_providers(providers, provider_options)

        source = read_model(path_or_bytes)
        outline = _compiling.run(
            lambda: _native.read_outline(source.path, source.label, source.contents)
        )
        self.__outline = outline
        self.__options = _session_options.Options(sess_options, outline)
        own = {name: kwargs[name] for name in compile.__kwdefaults__ or () if name in kwargs}
        self.__model = compile(source, **{**self.__options.settings, **own})

        inputs = self.__model.inputs
        self.__names = dict.fromkeys(spec.name for spec in inputs).keys()
        self.__scalars = [position for position, spec in enumerate(inputs) if spec.shape == ()]
        self.__positions = {spec.name: at for at, spec in enumerate(self.__model.outputs)}
        self.__inputs = self.__describe_all(inputs, outline["inputs"])
        self.__outputs = self.__describe_all(self.__model.outputs, outline["outputs"])

    def run(
        self, output_names: Sequence[str] | None, input_feed: Feed, run_options: Any = None
    ) -> list[Array]:
        """Returns the named outputs, or all of them if none is named."""
        if run_options is not None:
            self.__options.check_run(run_options)
        if input_feed.keys() != self.__names:
            self.__check_feed(input_feed)
        values = [
            value if type(value) is np.ndarray else to_array(value)
            for value in map(input_feed.__getitem__, self.__names)
        ]
        for position in self.__scalars:
            values[position] = _to_scalar(values[position])
        try:
            wanted = [self.__positions[name] for name in output_names or ()]
        except KeyError as error:
            known = list(self.__positions)
            raise ValueError(f"the model has no output {error}; its outputs are {known}") from None
        results = self.__model._code.run(_native.Runner.call, values)
        return [results[position] for position in wanted] if wanted else results

    def run_async(
        self,
        output_names: Sequence[str] | None,
        input_feed: Feed,
        callback: Callable[[list[Array], Any, str], None],
        user_data: Any,
        run_options: Any = None,
    ) -> None:
        """Runs on another thread, which then calls `callback(outputs, user_data, error)`."""
        feed = dict(input_feed)

        def work() -> None:
            try:
                results, message = self.run(output_names, feed, run_options), ""
            except Exception as error:
                results, message = [], str(error)
            callback(results, user_data, message)

        threading.Thread(target=work, name="nnopt-run").start()

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: Feed,
        run_options: Any = None,
    ) -> list[Any]:
        return list(map(to_ort_value, self.run(output_names, input_dict_ort_values, run_options)))

    def io_binding(self) -> IOBinding:
        return IOBinding()

    def run_with_iobinding(self, iobinding: IOBinding, run_options: Any = None) -> None:
        if not isinstance(iobinding, IOBinding):
            raise TypeError("nnopt cannot read ONNX Runtime's IOBinding; use session.io_binding()")
        iobinding._run(lambda names, feed: self.run(names, feed, run_options))

    def get_inputs(self) -> list[NodeArg]:
        return list(self.__inputs)

    def get_outputs(self) -> list[NodeArg]:
        return list(self.__outputs)

    def get_overridable_initializers(self) -> list[NodeArg]:
        """There are none, since every initializer is compiled in."""
        return []

    def get_modelmeta(self) -> ModelMetadata:
        version, properties = self.__outline["version"], self.__outline["properties"]
        return ModelMetadata(
            **{field: decode(text) for field, text in self.__outline["texts"].items()},
            version=_NO_VERSION if version is None else version,
            custom_metadata_map={decode(key): decode(text) for key, text in properties.items()},
        )

    def get_session_options(self) -> Any:
        if self._sess_options is None:
            import onnxruntime

            self._sess_options = onnxruntime.SessionOptions()
        return self._sess_options

    def get_providers(self) -> list[str]:
        return self._providers

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return self._provider_options

    def set_providers(
        self,
        providers: Providers | None = None,
        provider_options: Sequence[Mapping[Any, Any]] | None = None,
    ) -> None:
        _session_options.check_providers(providers, provider_options)

    def disable_fallback(self) -> None:
        """Does nothing, since there is only the CPU."""

    def enable_fallback(self) -> None:
        """Does nothing, since there is only the CPU."""

    def end_profiling(self) -> str:
        """Names no file, as ONNX Runtime does when it has not profiled."""
        return ""

    @functools.cached_property
    def _sess(self) -> Any:
        """Optimum makes an `onnxruntime.IOBinding` of every session, even if it will use none."""
        return _session_options.create_empty_session()._sess

    @staticmethod
    def __describe_all(
        specs: Sequence[TensorSpec], declared: Mapping[bytes, Dims]
    ) -> list[NodeArg]:
        by_name = {decode(name): dims for name, dims in declared.items()}
        return [_describe(spec, by_name[spec.name]) for spec in specs]

    def __check_feed(self, feed: Feed) -> None:
        if missing := [name for name in self.__names if name not in feed]:
            raise ValueError(
                f"Required inputs ({missing}) are missing from input feed ({[*feed]})."
            )
        for name in feed.keys() - self.__names:
            if feed[name] is None:
                continue
            if name in map(decode, self.__outline["inputs"]):
                raise ValueError(
                    f"{name!r} has an initializer, which nnopt has compiled in; "
                    "remove that from the model to feed it"
                )
            raise ValueError(f"the model has no input {name!r}; its inputs are {[*self.__names]}")
