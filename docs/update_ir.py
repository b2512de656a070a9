"""Keeps the IR in the tour and the README current. Use it through `./dev docs`.

A block of IR that follows the comment `<!-- output -->` holds what the shell block before it
prints. After `<!-- output of: COMMAND -->`, it holds what that command prints. The commands of
all the pages run in order, in one scratch folder that has a link to `examples`.
"""

import argparse
import difflib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGES = ["docs/tour.md", "README.md"]
BLOCK = re.compile(
    r"^(?:```sh\n(?P<shown>[^`]*)```\n\n<!-- output -->|<!-- output of: (?P<hidden>.*) -->)\n"
    r"```mlir\n(?P<ir>[^`]*)```$",
    re.MULTILINE,
)


def run(commands: str, folder: Path) -> str:
    # The pages' `python` is this one, which has onnx.
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    result = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", commands],
        cwd=folder,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        sys.exit(f"{commands.strip()}\n{result.stderr}")
    return result.stdout.rstrip() + "\n"


def regenerate(page: str, folder: Path) -> str:
    def replace(block: re.Match[str]) -> str:
        head = page[block.start() : block.start("ir")]
        return head + run(block["shown"] or block["hidden"], folder) + "```"

    updated, count = BLOCK.subn(replace, page)
    if count != page.count("```mlir"):
        sys.exit("each block of IR must follow a comment that says where it comes from")
    return updated


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a page would change")
    options = parser.parse_args()
    differences: list[str] = []
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "examples").symlink_to(ROOT / "examples")
        for name in PAGES:
            old = (ROOT / name).read_text(encoding="utf-8")
            new = regenerate(old, folder)
            if options.check:
                lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
                differences += difflib.unified_diff(*lines, name, "generated")
            elif new != old:
                (ROOT / name).write_text(new, encoding="utf-8")
    sys.stdout.writelines(differences)
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
