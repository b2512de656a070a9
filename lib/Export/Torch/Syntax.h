//===- Syntax.h - Pieces of Python ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXPORT_TORCH_SYNTAX_H
#define NNOPT_LIB_EXPORT_TORCH_SYNTAX_H

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::nn::to_torch {

using Text = std::string;
using Texts = SmallVector<Text>;

/// Leaves out the arguments that are empty.
Text call(const Twine &function, ArrayRef<Text> arguments);
Text formatTuple(ArrayRef<Text> entries);
Text formatIntegers(ArrayRef<int64_t> numbers);
Text formatFloat(const APFloat &number);
/// Takes an IntegerAttr or a FloatAttr.
Text formatNumber(TypedAttr number);
Text formatDtype(Type element);
inline Text formatBool(bool value) { return value ? "True" : "False"; }
/// `word` is one of ours, and needs no escapes.
inline Text quoteWord(StringRef word) { return ("\"" + word + "\"").str(); }

/// Takes the number of a predicate of nn or arith, which list them alike.
/// Returns nothing for a comparison without signs, which Python lacks.
StringRef getComparison(uint64_t predicate);

/// Returns `name=numbers`, or nothing if each of the numbers is `usual`.
Text formatOption(StringRef name, ArrayRef<int64_t> numbers, int64_t usual);
/// Returns the amounts as `F.pad` takes them: in pairs, from the last.
Text formatPads(ArrayRef<Text> low, ArrayRef<Text> high);

/// Keeps the letters and digits of a user's name, with underscores between.
Text makeIdentifier(StringRef name);
/// Returns the name of the first node that `loc` stands for, or nothing.
StringRef findName(Location loc);

} // namespace mlir::nn::to_torch

#endif // NNOPT_LIB_EXPORT_TORCH_SYNTAX_H
