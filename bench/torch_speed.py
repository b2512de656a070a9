"""Times the PyTorch back end beside eager mode and Inductor, in inference and in training."""

import argparse
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

import options
import torch
from torch import Tensor
from torch_check import LIMIT, measure_error
from torch_zoo import ZOO

INFERENCE = ["resnet50", "mobilenet_v3_large", "densenet121", "bert"]
TRAINING = ["resnet18", "mobilenet_v2"]
TRAINING_BATCH = (8, 3, 112, 112)
CONTESTANTS = ["nnopt", "eager", "inductor"]
# By then the threads of the contestant that ran last have stopped spinning.
PAUSE_SECONDS = 0.3

Step = Callable[[], list[Tensor]]


def _wrap(model: torch.nn.Module, contestant: str) -> Any:
    return model if contestant == "eager" else torch.compile(model, backend=contestant)


def prepare_inference(name: str, contestant: str) -> Step:
    model, inputs = ZOO[name].build(), ZOO[name].make_inputs(1)
    torch.set_grad_enabled(False)
    run = _wrap(model, contestant)
    return lambda: run(inputs)


def prepare_training(name: str, contestant: str, dtype: torch.dtype = torch.float32) -> Step:
    """A step returns all the gradients as one vector, and all the running statistics as another."""
    model = ZOO[name].build().train().to(dtype)
    for module in model.modules():
        # Each contestant would draw another mask.
        if isinstance(module, torch.nn.Dropout):
            module.eval()
    inputs = {"input": torch.randn(TRAINING_BATCH).to(dtype)}
    labels = torch.randint(1000, TRAINING_BATCH[:1])
    optimiser = torch.optim.SGD(model.parameters(), lr=1e-3)
    run, is_first = _wrap(model, contestant), True

    def step() -> list[Tensor]:
        nonlocal is_first
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(run(inputs)[0], labels).backward()
        optimiser.step()
        if not is_first:
            return []
        is_first = False
        statistics = [buffer for buffer in model.buffers() if buffer.is_floating_point()]
        gradients = [parameter.grad for parameter in model.parameters()]
        return [torch.cat([each.flatten() for each in group]) for group in (gradients, statistics)]

    return step


def serve(name: str, contestant: str, is_training: bool, threads: int, pipe: Connection) -> None:
    """Sends the first call's time and results, and then the median of as many runs as are asked."""
    warnings.filterwarnings("error", "nnopt leaves")
    torch.set_num_threads(threads)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = cache
        if contestant == "inductor":
            from torch._inductor import config

            config.freezing = not is_training
        step = (prepare_training if is_training else prepare_inference)(name, contestant)

        def time_step() -> tuple[float, list[Tensor]]:
            start = time.perf_counter()
            results = step()
            return time.perf_counter() - start, results

        seconds, results = time_step()
        pipe.send((seconds, [result.numpy() for result in results]))
        while runs := pipe.recv():
            step()
            pipe.send(statistics.median(time_step()[0] for _ in range(runs)))


def compete(name: str, is_training: bool, arguments: argparse.Namespace) -> tuple[float, bool]:
    """Prints a row of the table. Returns nnopt's ratio, and whether it is right."""
    context, pipes, firsts, results = multiprocessing.get_context("spawn"), {}, {}, {}
    for contestant in CONTESTANTS:
        pipes[contestant], theirs = context.Pipe()
        settings = name, contestant, is_training, arguments.threads, theirs
        context.Process(target=serve, args=settings).start()
        theirs.close()
        firsts[contestant], arrays = pipes[contestant].recv()
        results[contestant] = list(map(torch.from_numpy, arrays))

    times: dict[str, list[float]] = {contestant: [] for contestant in CONTESTANTS}
    for turn in range(arguments.rounds):
        for contestant in CONTESTANTS[turn % 3 :] + CONTESTANTS[: turn % 3]:
            time.sleep(PAUSE_SECONDS)
            pipes[contestant].send(arguments.runs)
            times[contestant].append(pipes[contestant].recv())
    for pipe in pipes.values():
        pipe.send(0)

    ratio = statistics.median(
        min(others) / ours for ours, *others in zip(*times.values(), strict=True)
    )
    error, limit = measure_error(results["nnopt"], results["eager"]), LIMIT
    verdict = f"{error:.0e}"
    if is_training:
        # Rounding flips a few ReLUs, which moves a gradient far more than it does a result.
        exact = prepare_training(name, "eager", torch.float64)()
        error, usual = (measure_error(results[each], exact) for each in ("nnopt", "eager"))
        statistics_error = measure_error(results["nnopt"][1:], results["eager"][1:])
        limit = max(LIMIT, 2 * usual) if statistics_error <= LIMIT else 0
        verdict = f"gradients {error:.0e} (eager {usual:.0e}), statistics {statistics_error:.0e}"
    cells = [f"{statistics.median(each) * 1e3:.1f}" for each in times.values()]
    first = f"{firsts['nnopt']:.1f} ({firsts['inductor']:.0f})"
    print(f"| {name} | {' | '.join(cells)} | {ratio:.2f}x | {first} | {verdict} |", flush=True)
    return ratio, error <= limit


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench torch", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="MODEL", help=f"of {', '.join(ZOO)}")
    parser.add_argument("--training", action="store_true", help="time a step of SGD on images")
    options.add_threads(parser)
    options.add_count(parser, "--rounds", 6, "turns for each contestant")
    options.add_count(parser, "--runs", 8, "timed calls in each turn")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(ZOO):
        parser.error(f"there is no model {min(unknown)!r}")

    print(f"PyTorch {torch.__version__}, {arguments.threads} threads\n")
    print("| Model | nnopt, ms | Eager | Inductor | Ratio | First call, s (Inductor) | Error |")
    print("|---" * 7 + "|")
    names = arguments.names or (TRAINING if arguments.training else INFERENCE)
    ratios, verdicts = zip(
        *(compete(name, arguments.training, arguments) for name in names), strict=True
    )
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.2f}x")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
