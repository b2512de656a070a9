"""The order and detail of --explain."""

import subprocess

from commands import save

MODEL = """
(float[8] small, float[512,512] large, float[3,5] a, float[30,50] b) => (p, q, r, s) {
    p = Sin(small)
    same = Identity(large)
    q = Cos(same)
    r = Transpose(a)
    s = Transpose(b)
}
"""


def explain(flag):
    result = subprocess.run(["nnopt-run", save(MODEL), flag], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return [line.partition("remark: ")[2] for line in result.stderr.splitlines()]


def test_the_costliest_comes_first_and_transposes_are_summed_up():
    costliest, transposes, cheapest, *counts = explain("--explain")
    assert costliest.startswith("q runs as a generated loop: ")
    assert transposes.startswith("2 transposes stay, with 6060 bytes in all; the largest: ")
    assert "(6000 bytes)" in transposes
    assert cheapest.startswith("p runs as a generated loop: ")
    assert "identities removed: 1" in counts
    assert not any("a transpose of" in remark for remark in counts)


def test_all_remarks_come_in_the_order_of_the_passes():
    remarks = explain("--explain-all")
    assert remarks[0] == "identities removed: 1"
    assert sum(remark.startswith("a transpose of") for remark in remarks) == 2
    assert [remark[0] for remark in remarks[-2:]] == ["p", "q"]
