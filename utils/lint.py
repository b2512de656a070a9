"""Runs clang-format, clang-tidy, ruff and mypy. Use it through `./dev lint`."""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def capture(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout


def passes(*command: str | Path) -> bool:
    print(f"lint: {Path(command[0]).name}", flush=True)
    return subprocess.run(command, cwd=ROOT).returncode == 0


def list_files(*patterns: str) -> list[str]:
    listed = capture("git", "ls-files", "-z", "-co", "--exclude-standard", "--", *patterns)
    return [name for name in listed.split("\0") if (ROOT / name).is_file()]


@functools.cache
def hash_file(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def list_sources(entry: dict[str, str]) -> list[Path]:
    """Returns the file that a command compiles, or those that a unity file includes."""
    file = Path(entry["file"])
    if file.parent.name != "Unity":
        return [file]
    return [ROOT / name for name in re.findall(r'^#include "(.*)"', file.read_text(), re.MULTILINE)]


class Tidy:
    """Runs clang-tidy on a target's sources in one folder at a time, as a unity build does.

    Nearly all of its time goes to MLIR's headers, which a group reads once. A group that passed
    with the same inputs before is skipped.
    """

    def __init__(self, linters: Path, build: Path) -> None:
        self.program = linters / "clang-tidy"
        self.build = build
        self.passed = Path(os.environ["NNOPT_CACHE"]) / "clang-tidy"
        self.passed.mkdir(parents=True, exist_ok=True)
        # The linter has no headers of its own, and does not read the compiler's defaults.
        prefix = Path(sys.prefix)
        self.extra_flags = [
            f"-resource-dir={capture('clang++', '-print-resource-dir').strip()}",
            f"--gcc-toolchain={prefix}",
            f"-isystem{prefix / 'include'}",
            *(f"--sysroot={sysroot}" for sysroot in prefix.glob("*-conda-*/sysroot")),
        ]

    def get_flags(self, entry: dict[str, str]) -> list[str]:
        # Another version of clang cannot read the precompiled header.
        command = re.sub(r"-Xclang -include(-pch)? -Xclang (\"[^\"]*\"|\S+)", "", entry["command"])
        words = shlex.split(command)
        # Nor can it read the compiler's intrinsics, which protobuf and xxHash would include.
        uses_intrinsics = "ONNX_NAMESPACE" in command or "NNOptProgram" in command
        no_intrinsics = ["-U__SSE__", "-U__SSE2__"] if uses_intrinsics else []
        return [*words[1 : words.index("-o")], *self.extra_flags, *no_intrinsics]

    def get_key(self, group: list[dict[str, str]], flags: list[str]) -> str:
        """Hashes all that the verdict depends on. Prefixes name the environments' versions."""
        settings = " ".join([str(self.program), *flags]).replace(str(ROOT), "")
        digest = hashlib.sha256(settings.encode() + hash_file(ROOT / ".clang-tidy"))
        targets = {os.path.relpath(self.build / entry["output"], self.build) for entry in group}
        listing = capture("ninja", "-C", self.build, "-t", "deps", *targets).splitlines()
        names = {line.strip() for line in listing if line.startswith(" ")}
        inputs = {(self.build / name).resolve() for name in names}
        # CMake's own files name the checkout, and clones share their verdicts.
        for path in sorted(inputs | {Path(entry["file"]) for entry in group}):
            if path.is_relative_to(ROOT) and not path.name.startswith(("cmake_pch", "unity_")):
                digest.update(hash_file(path))
        return digest.hexdigest()

    def check(self, group: list[dict[str, str]]) -> bool:
        flags = self.get_flags(group[0])
        stamp = self.passed / self.get_key(group, flags)
        if stamp.exists():
            return True
        with tempfile.NamedTemporaryFile("w", suffix=".cpp") as unity:
            unity.writelines(f'#include "{entry["file"]}" // NOLINT\n\n' for entry in group)
            unity.flush()
            settings = f"--config-file={ROOT / '.clang-tidy'}"
            command = [str(self.program), "--quiet", settings, unity.name, "--", *flags]
            result = subprocess.run(command, cwd=self.build, capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout + result.stderr, flush=True)
            return False
        stamp.touch()
        return True

    def check_all(self, sources: list[str]) -> bool:
        print("lint: clang-tidy", flush=True)
        database = json.loads((self.build / "compile_commands.json").read_text())
        entries = {
            source.resolve(): {**entry, "file": str(source)}
            for entry in database
            for source in list_sources(entry)
        }
        if unbuilt := [name for name in sources if ROOT / name not in entries]:
            print("not part of the build:", *unbuilt)
            return False
        groups: dict[tuple[Path, str], list[dict[str, str]]] = {}
        for name in sorted(sources):
            entry = entries[ROOT / name]
            target = entry["output"].partition(".dir/")[0]
            groups.setdefault((Path(name).parent, target), []).append(entry)
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return all(list(pool.map(self.check, groups.values())))


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint")
    parser.add_argument("--linters", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--fix", action="store_true", help="only reformat, in place")
    options = parser.parse_args()
    clang_format, ruff = options.linters / "clang-format", options.linters / "ruff"
    cpp = list_files("*.c", "*.cpp", "*.h")

    if options.fix:
        results = [passes(clang_format, "-i", *cpp), passes(ruff, "format", "--quiet")]
    else:
        results = [
            passes(clang_format, "--dry-run", "--Werror", *cpp),
            passes(ruff, "format", "--check", "--quiet"),
            passes(ruff, "check", "--quiet"),
            passes("mypy", *list_files("*.py", "*.pyi", ":!test/")),
            Tidy(options.linters, options.build).check_all(list_files("*.cpp")),
        ]
    print("lint: clean" if all(results) else "lint: FAILED")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
