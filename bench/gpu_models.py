"""Times exported f16 networks on a GPU, beside torchvision's in each memory format.

The folder comes from `./dev bench torch-export --keep`. The script needs only PyTorch and
torchvision.
"""

import argparse
import functools
import sys
from pathlib import Path

import numpy as np
import torch
import torchvision
from gpu_layouts import FORMATS, Kernel, Setup, time_formats
from run_exported import INPUTS_FILE, load

TWINS = {"resnet50": "resnet50", "densenet169": "densenet169", "inception-v3": "inception_v3"}
LIMIT = 2e-2


def measure(folder: Path, twin: str, setup: Setup) -> tuple[dict[str, float], float]:
    """Returns the times, and the export's error against the f32 export on the CPU."""
    (image,) = map(torch.from_numpy, np.load(folder / "f16" / INPUTS_FILE).values())
    expected = load(folder / "f32/model.py")(image)
    exported, given = load(folder / "f16/model.py").to(setup.device), image.to(setup.device)
    error = float((exported(given).cpu() - expected).norm() / expected.norm())

    kernels: dict[str, Kernel] = {"exported": functools.partial(exported, given)}
    # A graph from Keras takes its channels last.
    given = given.permute(0, 3, 1, 2) if given.shape[-1] == 3 else given
    for name, layout in FORMATS.items():
        options = {"init_weights": False} if twin == "inception_v3" else {}
        model = torchvision.models.get_model(twin, **options).eval()
        model.to(setup.device, torch.float16, memory_format=layout)
        kernels[name] = functools.partial(model, given.half().contiguous(memory_format=layout))
    return time_formats(kernels, setup), error


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--rounds", type=int, default=20)
    arguments = parser.parse_args()
    is_real = arguments.device == "cuda"
    if is_real and not torch.cuda.is_available():
        sys.exit("error: this needs a GPU; --device cpu --rounds 1 tries the script without one")
    folders = [
        each
        for each in sorted(arguments.folder.iterdir())
        if each.name.removesuffix("-keras") in TWINS
    ]
    if not folders:
        sys.exit(f"error: {arguments.folder} has none of {', '.join(TWINS)}")

    torch.backends.cudnn.benchmark = True
    torch.set_grad_enabled(False)
    setup = Setup(arguments.device, 0, 0, arguments.rounds, calls=10 if is_real else 1)
    print(torch.cuda.get_device_name() if is_real else "These are CPU times.", torch.__version__)
    print("\n| Model | Exported, ms | NCHW | Channels last | Against the faster | Error |")
    print("|---" * 6 + "|")
    errors = []
    for folder in folders:
        times, error = measure(folder, TWINS[folder.name.removesuffix("-keras")], setup)
        cells = " | ".join(f"{times[name]:.2f}" for name in ["exported", *FORMATS])
        ratio = min(times[name] for name in FORMATS) / times["exported"]
        print(f"| {folder.name} | {cells} | {ratio:.2f}x | {error:.0e} |", flush=True)
        errors.append(error)
    return 0 if all(error <= LIMIT for error in errors) else 1


if __name__ == "__main__":
    sys.exit(main())
