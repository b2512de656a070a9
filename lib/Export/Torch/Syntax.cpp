//===- Syntax.cpp - Pieces of Python --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export/Torch/Syntax.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Location.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <array>
#include <charconv>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::to_torch;

Text to_torch::call(const Twine &function, ArrayRef<Text> arguments) {
  Texts given = llvm::filter_to_vector(
      arguments, [](const Text &argument) { return !argument.empty(); });
  return (function + "(" + llvm::join(given, ", ") + ")").str();
}

Text to_torch::formatTuple(ArrayRef<Text> entries) {
  return entries.size() == 1 ? "(" + entries.front() + ",)" : call("", entries);
}

Text to_torch::formatIntegers(ArrayRef<int64_t> numbers) {
  return formatTuple(llvm::map_to_vector(
      numbers, [](int64_t number) { return std::to_string(number); }));
}

Text to_torch::formatFloat(const APFloat &number) {
  if (number.isNaN())
    return "math.nan";
  if (number.isInfinity())
    return number.isNegative() ? "-math.inf" : "math.inf";
  // This gives the shortest digits that read back as the same number.
  std::array<char, 32> digits = {};
  char *first = digits.data(), *last = first + digits.size();
  bool isDouble = &number.getSemantics() == &APFloat::IEEEdouble();
  Text text(first,
            isDouble ? std::to_chars(first, last, number.convertToDouble()).ptr
                     : std::to_chars(first, last, number.convertToFloat()).ptr);
  return text.find_first_of(".e") == Text::npos ? text + ".0" : text;
}

Text to_torch::formatNumber(TypedAttr number) {
  if (auto real = dyn_cast<FloatAttr>(number))
    return formatFloat(real.getValue());
  APInt value = cast<IntegerAttr>(number).getValue();
  if (number.getType().isInteger(1))
    return formatBool(value.getBoolValue());
  return llvm::toString(value, /*Radix=*/10,
                        !number.getType().isUnsignedInteger());
}

Text to_torch::formatDtype(Type element) {
  if (element.isInteger(1))
    return "torch.bool";
  StringRef kind = element.isBF16()              ? "bfloat"
                   : isa<FloatType>(element)     ? "float"
                   : element.isUnsignedInteger() ? "uint"
                                                 : "int";
  unsigned width = element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
  return ("torch." + kind + Twine(width)).str();
}

StringRef to_torch::getComparison(uint64_t predicate) {
  constexpr std::array kSymbols = {"==", "!=", "<", "<=", ">", ">="};
  return predicate < kSymbols.size() ? kSymbols[predicate] : "";
}

Text to_torch::formatOption(StringRef name, ArrayRef<int64_t> numbers,
                            int64_t usual) {
  if (llvm::all_of(numbers, [&](int64_t number) { return number == usual; }))
    return "";
  return (name + "=" + formatIntegers(numbers)).str();
}

Text to_torch::formatPads(ArrayRef<Text> low, ArrayRef<Text> high) {
  while (!low.empty() && low.front() == "0" && high.front() == "0") {
    low = low.drop_front();
    high = high.drop_front();
  }
  Texts amounts;
  for (auto [before, after] : llvm::reverse(llvm::zip_equal(low, high)))
    amounts.append({before, after});
  return formatTuple(amounts);
}

Text to_torch::makeIdentifier(StringRef name) {
  constexpr size_t kMaxLength = 60;
  Text identifier;
  for (char letter : name.take_back(kMaxLength)) {
    if (llvm::isAlnum(letter))
      identifier += letter;
    else if (!identifier.empty() && identifier.back() != '_')
      identifier += '_';
  }
  return StringRef(identifier).rtrim('_').str();
}

StringRef to_torch::findName(Location loc) {
  auto named = loc->findInstanceOf<NameLoc>();
  return named ? named.getName().getValue() : "";
}
