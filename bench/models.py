"""The benchmark's models, exported into the cache folder on first use."""

import fcntl
import hashlib
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from process import BENCH_DIR, progress, run


@dataclass(frozen=True)
class Recipe:
    exporter: str
    arguments: tuple[str, ...] = ()
    # Packages for an exporter that needs a virtual environment of its own.
    requirements: str | None = None
    # What TensorFlow reported for its own batch-norm fusion on this network.
    tensorflow_speedup: float | None = None
    # The model whose file the exporter rewrites.
    source: str | None = None


GROUPS = {
    "cnns": [
        "resnet18",
        "resnet50",
        "vgg16",
        "densenet169",
        "inception-v3",
        "squeezenet1.1",
        "mobilenet-v2",
        "efficientnet-b0",
    ],
    "transformers": ["minilm-l6", "bert-base", "vit-b16"],
    "grouped": ["resnext50", "regnet-y-800mf", "shufflenet-v2"],
    # No kernel and no cost is tuned on these.
    "held-out": [
        "regnet-x-3.2gf",
        "dpn68",
        "cspresnext50",
        "fcn-resnet50",
        "lraspp-mobilenet",
        "hrnet-w18-small",
        "efficientnet-v2-s",
        "spnasnet",
        "vovnet19",
        "rexnet",
    ],
    "more-cnns": [
        "regnet-x-1.6gf",
        "seresnext26",
        "ghostnet",
        "mnasnet",
        "googlenet",
        "convnext-tiny",
        "mobilenet-v3",
        "xception",
    ],
    # Graphs that their exporters left for the compiler to clean up.
    "raw": ["resnet18-bn", "resnet50-bn", "densenet169-keras", "inception-v3-keras", "alexnet-lrn"],
    "others": ["unet", "distilgpt2", "whisper-tiny-encoder"],
    # Small configurations, for their operators and not for their speed.
    "small": [
        "swin",
        "deeplab-v3",
        "mobilevit",
        "mlp-mixer",
        "poolformer",
        "llama",
        "t5-encoder",
        "deberta-v2",
        "wav2vec2",
        "segformer",
    ],
}
RECIPES = {
    "minilm-l6": Recipe("download.py", ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")),
    "resnet18-bn": Recipe("export_torch.py", ("--keep-batch-norms", "resnet18")),
    "resnet50-bn": Recipe("export_torch.py", ("--keep-batch-norms", "resnet50")),
    "densenet169-keras": Recipe("export_keras.py", ("densenet169",), "requirements-keras.txt", 1.8),
    "inception-v3-keras": Recipe(
        "export_keras.py", ("inception-v3",), "requirements-keras.txt", 1.6
    ),
    "alexnet-lrn": Recipe("export_alexnet.py"),
    "densenet169-nchw": Recipe("export_nchw.py", source="densenet169-keras"),
    "inception-v3-nchw": Recipe("export_nchw.py", source="inception-v3-keras"),
}
# Every other model of a group is in architectures.py, and has a twin from the newer exporter.
DYNAMO_EXPORTS = {name: f"{name}-dynamo" for name in chain(*GROUPS.values()) if name not in RECIPES}
for name, twin in DYNAMO_EXPORTS.items():
    RECIPES[name] = Recipe("export_torch.py", (name,))
    RECIPES[twin] = Recipe("export_torch.py", ("--dynamo", name))
FIXED_BATCH_EXPORTERS = ("export_alexnet.py", "export_keras.py", "export_nchw.py")
FIXED_BATCH = [name for name, each in RECIPES.items() if each.exporter in FIXED_BATCH_EXPORTERS]
# For a model full of transposes, the same network without them.
CLEAN_EXPORTS = {recipe.source: name for name, recipe in RECIPES.items() if recipe.source}


def expand(names: Iterable[str]) -> list[str]:
    """Replaces each group by its models, and drops repetitions."""
    return list(dict.fromkeys(chain(*(GROUPS.get(name, [name]) for name in names))))


def cache_dir() -> Path:
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("NNOPT_CACHE") or user_cache / "nnopt")


def locate(model: str) -> Path:
    """The file of a model given by name or by path, exported first if need be."""
    if model not in RECIPES:
        return Path(model)
    path = cache_dir() / "models" / f"{model}.onnx"
    if not path.exists():
        recipe = RECIPES[model]
        # This may take the lock, so it comes first.
        sources = [locate(recipe.source)] if recipe.source else []
        path.parent.mkdir(parents=True, exist_ok=True)
        # Several clones can share one cache.
        with (path.parent / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not path.exists():
                _export(recipe, sources, path)
    return path


def _export(recipe: Recipe, sources: list[Path], path: Path) -> None:
    python = environment(recipe.requirements) if recipe.requirements else sys.executable
    progress(f"exporting {path}")
    partial = path.with_suffix(".partial")
    try:
        run([python, BENCH_DIR / recipe.exporter, *recipe.arguments, *sources, partial])
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def environment(requirements: str, inherit: bool = False) -> Path:
    """The Python of a virtual environment with those packages, created if need be.

    With `inherit`, it also has those of this environment that they do not replace.
    """
    file = BENCH_DIR / requirements
    # A virtual environment lasts only as long as the interpreter that it was made from.
    digest = hashlib.sha256(file.read_bytes() + os.fsencode(sys.base_prefix)).hexdigest()
    prefix = cache_dir() / "envs" / f"export-{digest[:12]}"
    python = prefix / "bin" / "python"
    if not (prefix / ".complete").exists():
        progress(f"installing {requirements} in {prefix}")
        sharing = ["--system-site-packages"] if inherit else []
        run([sys.executable, "-m", "venv", "--clear", *sharing, prefix])
        run([python, "-m", "pip", "install", "--quiet", "--requirement", file])
        (prefix / ".complete").touch()
    return python
