"""Configures lit. lit.site.cfg.py, in the build folder, has set the paths."""

import os

import lit.formats

config.name = "nnopt"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".onnxtxt", ".test"]
config.excludes = ["Inputs"]
if not config.is_complete:
    config.excludes += ["Docs", "Import"]
config.test_source_root = os.path.dirname(__file__)

config.environment["PATH"] = os.pathsep.join([*config.tool_dirs, os.environ["PATH"]])
config.environment["PYTHONNOUSERSITE"] = "1"
config.substitutions.append(("%python", f'"{config.python}"'))
config.substitutions.append(("%build", os.path.dirname(config.test_exec_root)))
