"""Transcribes up to 30 seconds of English with Whisper: transcribe.py FOLDER SPEECH.wav

`optimum-cli export onnx --model openai/whisper-tiny FOLDER` makes the model's files. The sound is
16-bit mono at 16 kHz. Its spectrum and the text come from the `transformers` package.
"""

import sys
import wave
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
from transformers import AutoConfig, AutoProcessor

import nnopt

Arrays = Mapping[str, npt.NDArray[Any]]
Run = Callable[[Arrays], Arrays]

SAMPLE_RATE = 16_000
PROMPT = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]


def read_sound(path: str) -> npt.NDArray[np.float32]:
    with wave.open(path) as sound:
        if sound.getparams()[:3] != (1, 2, SAMPLE_RATE):
            sys.exit(f"{path} is not 16-bit mono at 16 kHz")
        samples = np.frombuffer(sound.readframes(sound.getnframes()), "<i2")
    return (samples / 32768).astype(np.float32)


def transcribe(folder: Path, sound: npt.NDArray[np.float32], encode: Run, decode: Run) -> str:
    config, processor = AutoConfig.from_pretrained(folder), AutoProcessor.from_pretrained(folder)
    spectrum = processor(sound, sampling_rate=SAMPLE_RATE, return_tensors="np").input_features
    audio = encode({"input_features": spectrum})["last_hidden_state"]

    heads = config.decoder_attention_heads
    past: Arrays = {
        f"past_key_values.{layer}.{source}.{kind}": np.zeros(
            (1, heads, 0, config.d_model // heads), np.float32
        )
        for layer in range(config.decoder_layers)
        for source in ("decoder", "encoder")
        for kind in ("key", "value")
    }
    tokens, start = processor.tokenizer.convert_tokens_to_ids(PROMPT), 0
    while tokens[-1] != config.eos_token_id and len(tokens) < config.max_target_positions:
        inputs = {
            "input_ids": np.array([tokens[start:]]),
            "cache_position": np.arange(start, len(tokens)),
            "encoder_hidden_states": audio,
            "use_cache_branch": np.array([start > 0]),
        }
        outputs = decode({**inputs, **past})
        # Only the first step computes the keys and values of the audio.
        past = {
            name: old
            if start and ".encoder." in name
            else outputs[name.replace("past_key_values", "present")]
            for name, old in past.items()
        }
        start = len(tokens)
        tokens.append(int(outputs["logits"][0, -1].argmax()))
    return str(processor.decode(tokens, skip_special_tokens=True)).strip()


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    folder, sound = Path(sys.argv[1]), read_sound(sys.argv[2])
    encoder = nnopt.compile(folder / "encoder_model.onnx")
    decoder = nnopt.compile(folder / "decoder_model_merged.onnx")

    def decode(inputs: Arrays) -> Arrays:
        # Only some versions of Optimum give the decoder a `cache_position`.
        return decoder.run({each.name: inputs[each.name] for each in decoder.inputs})

    print(transcribe(folder, sound, encoder.run, decode))


if __name__ == "__main__":
    main()
