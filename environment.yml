# Everything that ./dev needs to build and test nnopt.
channels: [conda-forge]
dependencies:
  - mlir=21.1.8
  - onednn=3.13.*=omp*
  - _openmp_mutex=*=*_llvm  # One OpenMP runtime for clang's code and oneDNN.
  - libonnx=1.22
  - clangxx=21
  - lld=21
  - cmake
  - ninja
  - ccache
  - xxhash
  - zlib
  - zstd
  - libxml2-devel
  - lit
  - gtest
  - python=3.11
  - pip
  - nanobind
  - scikit-build-core
  - patchelf>=0.18
  - auditwheel
  - numpy
  - onnx=1.22
  - onnxruntime=*=*cpu
  - pytest
  - pytest-xdist
  - mypy
