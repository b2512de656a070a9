"""Builds nnopt again, from its last commit, so only `./dev test-package` runs this."""

from projects import ROOT, build_example, check_example


def test_example(tmp_path, monkeypatch):
    monkeypatch.setenv("CCACHE_BASEDIR", str(tmp_path))
    settings = f"-DNNOPT_URL={ROOT.as_uri()}", "-DCMAKE_UNITY_BUILD=ON"
    check_example(build_example(tmp_path, *settings))
