"""Keeps the list that `./dev test-mutants` works through in step with the sources."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MUTANTS = tomllib.loads((ROOT / "utils/mutants.toml").read_text())


def test_each_check_occurs_once():
    counts = {
        name: (ROOT / "lib" / mutant["file"]).read_text().count(mutant["check"])
        for name, mutant in MUTANTS.items()
    }
    assert counts == dict.fromkeys(MUTANTS, 1)


def test_each_test_exists():
    tests = {ROOT / "test" / mutant["test"] for mutant in MUTANTS.values()}
    assert [test for test in tests if not test.is_file()] == []
