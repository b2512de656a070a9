"""The jobs: which files each one loads, and which calls it makes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import job_calls as calls
import numpy as np
from engines import Model
from job_calls import Results

# SmolLM2 has this many heads of keys and values.
SMOLLM2_HEADS = 3
# How much further from the f32 model than ONNX Runtime an engine may be. Quantisation errors
# are set by the file, whereas an engine may choose where it rounds to f16.
QUANTISED_MARGIN = 1.25
F16_MARGIN = 2.0


@dataclass(frozen=True)
class Job:
    # Takes a random generator, and then a model for each of `files`.
    program: Callable[..., Results]
    # The entry of job_files.py, if it does not have the job's name.
    recipe: str | None = None
    files: tuple[str, ...] = ("model.onnx",)
    # The limit for an f32 file's relative error, if it is not the usual one.
    tolerance: float | None = None
    # For a file of lower precision: the recipe of the f32 model, and the margin.
    original: tuple[str, float] | None = None
    # The recipe of a file that means the same but rounds less. Either's results are right.
    exact: str | None = None

    def play(self, index: int, models: Sequence[Model]) -> Results:
        """Makes the pass with that number, which decides its data and its sizes."""
        return self.program(np.random.default_rng(index), *models)


_llama = partial(calls.generate, heads=SMOLLM2_HEADS)
_classify = partial(calls.see, sides=(224, 224))

GROUPS = {
    "varying": {
        "embedding": Job(calls.embed),
        "batches": Job(partial(calls.embed, calls=8, batch=16), "embedding"),
        "text-detection": Job(calls.detect_text),
        "text-reading": Job(calls.read_text),
        "image-features": Job(partial(calls.see, calls=6, sides=(168, 280), step=14)),
        "speech-features": Job(calls.hear),
        "segmentation": Job(partial(calls.see, calls=6, sides=(256, 512))),
    },
    "generation": {
        "gpt2": Job(partial(calls.generate, heads=12)),
        "llama": Job(_llama),
    },
    "f16": {
        "embedding-f16": Job(partial(calls.embed, calls=30), original=("embedding", F16_MARGIN)),
    },
    "control-flow": {
        "transcription": Job(
            calls.transcribe, files=("encoder_model.onnx", "decoder_model_merged.onnx")
        ),
        "voice-activity": Job(calls.detect_voice),
        "tagging": Job(calls.tag),
        # ONNX Runtime's own optimisation levels differ by 1e-4 on the waveform.
        "speech": Job(calls.speak, tolerance=1e-3),
        "detection": Job(calls.detect_objects, exact="detection-exact"),
    },
    "optimised": {
        "embedding-optimised": Job(calls.embed),
        "resnet18-optimised": Job(partial(_classify, calls=20)),
    },
    "quantised": {
        "embedding-int8": Job(calls.embed, original=("embedding", QUANTISED_MARGIN)),
        "embedding-4bit": Job(calls.embed, original=("embedding", QUANTISED_MARGIN)),
        "resnet18-int8": Job(partial(_classify, calls=40), original=("resnet18", QUANTISED_MARGIN)),
        "llama-4bit": Job(_llama, original=("llama", QUANTISED_MARGIN)),
    },
}
JOBS = {name: job for group in GROUPS.values() for name, job in group.items()}


def expand(names: Sequence[str]) -> list[str]:
    """Replaces each group by its jobs, and drops repetitions."""
    return list(dict.fromkeys(chain(*(GROUPS.get(name, [name]) for name in names))))
