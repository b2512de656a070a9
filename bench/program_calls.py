"""Published programs, called as their documentation shows. Each makes its own sessions.

A function here imports and starts its program. It returns a function that makes the inputs of one
pass from a seed, and one that is timed on each input.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from job_files import MINILM, PIPER_VOICE

Program = tuple[Callable[[np.random.Generator], Sequence[Any]], Callable[[Any], Sequence[Any]]]

SPEECH = "speech.npy"
SPEECH_RATE = 16000
TEXT = """the harbour was quiet before dawn and only a few boats moved across the water while people
on the shore counted boxes wrote numbers in small books and talked about weather prices engines
and the long road north where trucks would carry fish to every market in the country"""


def _write(random: np.random.Generator, fewest: int, most: int) -> str:
    return " ".join(random.choice(TEXT.split(), random.integers(fewest, most + 1))).capitalize()


def rapidocr(folder: Path) -> Program:
    from PIL import Image, ImageDraw, ImageFont
    from rapidocr import RapidOCR

    def draw_page(random: np.random.Generator) -> Any:
        page = Image.new("RGB", tuple(random.integers(700, 1000, 2).tolist()), "white")
        for top in range(30, page.height - 60, 70):
            font = ImageFont.load_default(int(random.integers(20, 30)))
            ImageDraw.Draw(page).text((30, top), _write(random, 2, 6), "black", font)
        return np.array(page)

    def read(page: Any) -> Sequence[Any]:
        result = engine(page)
        return [result.boxes, result.scores, list("\n".join(result.txts).encode())]

    engine = RapidOCR(params={"Global.log_level": "error"})
    return lambda random: [draw_page(random) for _ in range(2)], read


def silero_vad(folder: Path) -> Program:
    import torch
    from silero_vad import get_speech_timestamps, load_silero_vad

    def record(random: np.random.Generator) -> Sequence[Any]:
        clips = [np.roll(speech, random.integers(len(speech))) for _ in range(8)]
        noise = random.normal(0, 0.003, (len(clips), len(speech)))
        return list(torch.from_numpy((clips + noise).astype(np.float32)))

    def listen(audio: Any) -> Sequence[Any]:
        spans = [[span["start"], span["end"]] for span in get_speech_timestamps(audio, model)]
        return [spans, model.audio_forward(audio, SPEECH_RATE).numpy()]

    speech, model = np.load(folder / SPEECH), load_silero_vad(onnx=True)
    return record, listen


def piper(folder: Path) -> Program:
    from piper import PiperVoice, SynthesisConfig

    def speak(text: str) -> Sequence[Any]:
        return [chunk.audio_float_array for chunk in voice.synthesize(text, settings)]

    voice = PiperVoice.load(*(folder / name for name in ("voice.onnx", "voice.json")))
    # With noise, no two runs would agree.
    settings = SynthesisConfig(noise_scale=0, noise_w_scale=0)
    return lambda random: [_write(random, 5, 15) for _ in range(5)], speak


def optimum(folder: Path) -> Program:
    from optimum.onnxruntime import ORTModelForFeatureExtraction
    from transformers import AutoTokenizer

    def embed(text: str) -> Sequence[Any]:
        return [model(**tokenizer(text, return_tensors="pt")).last_hidden_state.numpy()]

    tokenizer = AutoTokenizer.from_pretrained(folder / "minilm")
    model = ORTModelForFeatureExtraction.from_pretrained(folder / "minilm")
    return lambda random: [_write(random, 3, 60) for _ in range(100)], embed


def prepare(folder: Path) -> None:
    """Fetches the programs' files, and has Piper say something for Silero to hear."""
    from huggingface_hub import hf_hub_download

    def link(name: str, repository: str, file: str) -> None:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).symlink_to(hf_hub_download(repository, file))

    link("voice.onnx", "rhasspy/piper-voices", PIPER_VOICE)
    link("voice.json", "rhasspy/piper-voices", f"{PIPER_VOICE}.json")
    for file in "config.json", "tokenizer.json", "tokenizer_config.json", "onnx/model.onnx":
        link(f"minilm/{Path(file).name}", MINILM, file)

    _, speak = piper(folder)
    voice_rate = 22050
    parts = [part for line in TEXT.splitlines() for part in (*speak(line), np.zeros(voice_rate))]
    audio = np.concatenate(parts)
    times = np.arange(0, len(audio), voice_rate / SPEECH_RATE)
    np.save(folder / SPEECH, np.interp(times, np.arange(len(audio)), audio))


PROGRAMS = {"rapidocr": rapidocr, "silero-vad": silero_vad, "piper": piper, "optimum": optimum}
