"""Checks nnopt on published files against ONNX Runtime without graph optimisations."""

import argparse
import sys
import tempfile

import job_files
import options
from check_models import announce
from job_check import worst_error
from job_measure import Playing, save_results
from job_results import DisqualifiedError
from measure import TOLERANCE
from process import BenchError
from published import MODELS

# On a model that amplifies rounding, how much further off than the optimised peer nnopt may be.
MARGIN = 2.0


def check(name: str, threads: int) -> bool:
    try:
        folder = job_files.locate(name)
        with tempfile.TemporaryDirectory(prefix="nnopt-published-") as scratch:
            expected, *results = (
                save_results(engine, name, folder, Playing(threads, passes=1), scratch)
                for engine in ("reference", "nnopt", "onnxruntime")
            )
            ours, theirs = (worst_error(each, expected) for each in results)
    except (BenchError, DisqualifiedError) as error:
        return announce(False, name, str(error))
    passed = ours <= max(TOLERANCE, MARGIN * theirs)
    return announce(passed, name, f"error {ours:.1e}; ONNX Runtime, optimised: {theirs:.1e}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev published", description=__doc__)
    parser.add_argument("models", nargs="*", metavar="MODEL", help=f"of {', '.join(MODELS)}")
    options.add_threads(parser)
    args = parser.parse_intermixed_args()
    if unknown := [name for name in args.models if name not in MODELS]:
        parser.error(f"'{unknown[0]}' is not a model; see --help")
    failed = [name for name in args.models or MODELS if not check(name, args.threads)]
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
