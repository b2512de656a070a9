"""Runs the before-and-after examples of a Markdown page through nnopt-opt."""

import difflib
import re
import subprocess
import sys
from pathlib import Path

EXAMPLE = re.compile(
    r"^Before `(?P<flag>\S+)`:\n\n```mlir\n(?P<before>[^`]*)```\n\n"
    r"(?P<kind>After|Remarks):\n\n```\w+\n(?P<after>[^`]*)```$",
    re.MULTILINE,
)


def run(source: str, *flags: str) -> subprocess.CompletedProcess[str]:
    """Runs nnopt-opt, which also gives values their standard names."""
    result = subprocess.run(
        ["nnopt-opt", *flags], input=source, capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        sys.exit(result.stderr)
    return result


def find_differences(example: re.Match[str]) -> list[str]:
    """Returns a diff of what the page says against what the pass does."""
    result = run(example["before"], example["flag"])
    if example["kind"] == "Remarks":
        expected = example["after"].splitlines()
        actual = re.findall(r"remark: (?:loc\(\S+\): )?(.*)", result.stderr)
    else:
        expected = run(example["after"]).stdout.splitlines()
        actual = result.stdout.splitlines()
    return list(difflib.unified_diff(expected, actual, "page", example["flag"], lineterm=""))


def main() -> None:
    page = Path(sys.argv[1]).read_text(encoding="utf-8")
    examples = list(EXAMPLE.finditer(page))
    if not examples or "```" in EXAMPLE.sub("", page):
        sys.exit("each code block must belong to a before-and-after example")
    differences = [line for example in examples for line in find_differences(example)]
    if differences:
        sys.exit("\n".join(differences))


if __name__ == "__main__":
    main()
