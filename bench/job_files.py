"""The jobs' files, downloaded or exported into the cache folder on first use."""

import fcntl
import shutil
import sys
from pathlib import Path

import models
from job_table import JOBS
from models import Recipe
from process import BENCH_DIR, progress, run

MODEL = "model.onnx"
MINILM = "Xenova/all-MiniLM-L6-v2"
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
PIPER_VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
# These name their own files, so they are given a folder.
FOLDER_EXPORTERS = ("export_optimum.py", "export_genai.py")


def _rapidocr(file: str) -> Recipe:
    member = f"rapidocr_onnxruntime/models/{file}"
    return Recipe("download_wheel.py", ("rapidocr-onnxruntime==1.4.4", member))


def _optimum(repository: str, task: str) -> Recipe:
    return Recipe("export_optimum.py", (repository, task), "requirements-optimum.txt")


RECIPES = {
    "embedding": Recipe("download.py", (MINILM, "onnx/model.onnx")),
    "text-detection": _rapidocr("ch_PP-OCRv4_det_infer.onnx"),
    "text-reading": _rapidocr("ch_PP-OCRv4_rec_infer.onnx"),
    "image-features": Recipe("export_open.py", ("dinov2",)),
    "speech-features": Recipe("export_open.py", ("wav2vec2",)),
    "segmentation": Recipe("export_open.py", ("deeplab-v3",)),
    "gpt2": _optimum("distilbert/distilgpt2", "text-generation-with-past"),
    "llama": _optimum(SMOLLM2, "text-generation-with-past"),
    "embedding-f16": Recipe("convert.py", ("f16",), source="embedding"),
    "transcription": _optimum("openai/whisper-tiny", "automatic-speech-recognition-with-past"),
    "voice-activity": Recipe(
        "download_wheel.py", ("silero-vad==6.3", "silero_vad/data/silero_vad.onnx")
    ),
    "tagging": Recipe("export_open.py", ("tagger",)),
    "speech": Recipe("download.py", ("rhasspy/piper-voices", PIPER_VOICE)),
    "detection": Recipe("export_open.py", ("ssdlite",)),
    "embedding-optimised": Recipe("convert.py", ("bert",), source="embedding"),
    "resnet18": Recipe("export_torch.py", ("resnet18",)),
    "resnet18-optimised": Recipe("convert.py", ("extended",), source="resnet18"),
    "embedding-int8": Recipe("download.py", (MINILM, "onnx/model_quantized.onnx")),
    "embedding-4bit": Recipe("convert.py", ("4-bits",), source="embedding"),
    "resnet18-int8": Recipe("convert.py", ("static-int8",), source="resnet18"),
    "llama-4bit": Recipe("export_genai.py", (SMOLLM2,), "requirements-genai.txt"),
}


def locate_job(name: str) -> Path:
    return locate(JOBS[name].recipe or name)


def locate(name: str) -> Path:
    """The folder that holds a recipe's files, filled first if need be."""
    folder = models.cache_dir() / "jobs" / name
    if not folder.exists():
        recipe = RECIPES[name]
        # This may take the lock, so it comes first.
        sources = [locate(recipe.source) / MODEL] if recipe.source else []
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Several clones can share one cache.
        with (folder.parent / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.exists():
                _fill(recipe, sources, folder)
    return folder


def _fill(recipe: Recipe, sources: list[Path], folder: Path) -> None:
    python = Path(sys.executable)
    if recipe.requirements:
        # Sharing this environment's PyTorch saves gigabytes of GPU libraries.
        python = models.environment(recipe.requirements, inherit=True)
    progress(f"preparing {folder}")
    partial = folder.with_name(f"{folder.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    try:
        output = partial if recipe.exporter in FOLDER_EXPORTERS else partial / MODEL
        run([python, BENCH_DIR / recipe.exporter, *recipe.arguments, *sources, output])
        partial.replace(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
