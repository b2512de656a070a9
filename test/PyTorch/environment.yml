# What the tests of the PyTorch back end need. Python is the version that nnopt is built for.
channels: [conda-forge]
dependencies:
  - python=3.11
  - pytorch-cpu=2.13
  - ml_dtypes
  - pytest
  - pytest-xdist
