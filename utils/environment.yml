# The linters. clang-tidy 22 is three times as fast as 21 on MLIR's headers, and
# cannot share an environment with the LLVM 21 that nnopt builds against.
channels: [conda-forge]
dependencies:
  - clang-tools=22
  - clang-format=22
  - ruff
