//===- Mutators.h - Mutations that keep a file well formed ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Changing bytes at random seldom gets past protobuf or MLIR's lexer.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TEST_FUZZ_MUTATORS_H
#define NNOPT_TEST_FUZZ_MUTATORS_H

#include <random>
#include <string>

namespace mlir::nnopt::fuzz {

/// Changes one field of a serialised ONNX model, at any depth.
void mutateONNX(std::string &bytes, std::minstd_rand &random);

/// Changes a number or a word, in one place or in all.
void mutateText(std::string &text, std::minstd_rand &random);

} // namespace mlir::nnopt::fuzz

#endif // NNOPT_TEST_FUZZ_MUTATORS_H
