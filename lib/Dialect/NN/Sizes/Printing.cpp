//===- Printing.cpp - Sizes in messages -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Sizes/SizeFacts.h"
#include "nnopt/Dialect/NN/NNDialect.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::nn;

static void printSize(raw_ostream &os, const Size &size, int depth);

static void printSymbol(raw_ostream &os, const SizeAtom &atom) {
  // A branch or a loop knows more at its start than the function's arguments.
  auto argument = dyn_cast<BlockArgument>(atom.value);
  auto function = dyn_cast_if_present<FunctionOpInterface>(
      argument ? argument.getOwner()->getParentOp() : nullptr);
  if (atom.dependsOnData || !function) {
    os << "(a size from the data)";
    return;
  }
  auto name = function.getArgAttrOfType<StringAttr>(argument.getArgNumber(),
                                                    kNameAttrName);
  os << "dim('";
  if (name)
    os << name.getValue();
  else
    os << "arg" << argument.getArgNumber();
  os << "', " << atom.dim << ')';
}

static void printAtom(raw_ostream &os, const SizeAtom &atom, int depth) {
  auto printCall = [&](StringRef function) {
    os << function << '(';
    llvm::interleaveComma(atom.operands, os, [&](const Size &operand) {
      printSize(os, operand, depth - 1);
    });
    os << ')';
  };
  switch (atom.kind) {
  case SizeAtom::Kind::Symbol:
    return printSymbol(os, atom);
  case SizeAtom::Kind::Broadcast:
    return printCall("broadcast");
  case SizeAtom::Kind::Product:
    return printCall("product");
  case SizeAtom::Kind::FloorDiv:
    return printCall("floordiv");
  case SizeAtom::Kind::IfNegative:
    return printCall("if_negative");
  case SizeAtom::Kind::IfZero:
    return printCall("if_zero");
  case SizeAtom::Kind::Max:
    return printCall("max");
  case SizeAtom::Kind::Min:
    return printCall("min");
  }
}

/// Atoms share their operands, so the whole text could be exponentially long.
static void printSize(raw_ostream &os, const Size &size, int depth) {
  if (depth == 0 && !size.isStatic()) {
    os << "...";
    return;
  }
  bool isFirst = true;
  auto printSign = [&](int64_t number) {
    if (std::exchange(isFirst, false))
      os << (number < 0 ? "-" : "");
    else
      os << (number < 0 ? " - " : " + ");
    return llvm::AbsoluteValue(number);
  };
  for (const Size::Term &term : size.getTerms()) {
    if (uint64_t magnitude = printSign(term.coefficient); magnitude != 1)
      os << magnitude << " * ";
    llvm::interleave(
        llvm::reverse(term.factors), os,
        [&](SizeAtom *atom) { printAtom(os, *atom, depth); }, " * ");
  }
  if (isFirst || size.getConstantTerm() != 0) {
    uint64_t magnitude = printSign(size.getConstantTerm());
    os << magnitude;
  }
}

std::string Size::str() const {
  constexpr int kDepth = 4;
  std::string text;
  llvm::raw_string_ostream os(text);
  printSize(os, *this, kDepth);
  return text;
}
