//===- Assembly.cpp - The syntax that all kernel ops share ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/DNNL/KernelOps.h"
#include "Dialect/DNNL/KernelParts.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::dnnl;

namespace {
class PrimitiveParser {
public:
  PrimitiveParser(OpAsmParser &parser, OperationState &state)
      : parser(parser), builder(parser.getBuilder()), state(state) {}

  ParseResult parse();

private:
  using Sizes = SmallVector<OpAsmParser::UnresolvedOperand>;

  ParseResult parseNumber(SmallVectorImpl<int64_t> &integers, Sizes &values);
  ParseResult parseNumbers(SmallVectorImpl<int64_t> &integers, Sizes &values);
  ParseResult parseBuffers(StringRef attribute);
  ParseResult parseOption();

  OpAsmParser &parser;
  Builder &builder;
  OperationState &state;
  Sizes viewSizes;
  llvm::StringMap<Sizes> optionSizes;
};
} // namespace

ParseResult PrimitiveParser::parseNumber(SmallVectorImpl<int64_t> &integers,
                                         Sizes &values) {
  OpAsmParser::UnresolvedOperand value;
  OptionalParseResult result = parser.parseOptionalOperand(value);
  if (!result.has_value())
    return parser.parseInteger(integers.emplace_back());
  integers.push_back(ShapedType::kDynamic);
  values.push_back(value);
  return *result;
}

ParseResult PrimitiveParser::parseNumbers(SmallVectorImpl<int64_t> &integers,
                                          Sizes &values) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
    return parseNumber(integers, values);
  });
}

/// Parses `(<role [dims] order> %operand : type, ...)`.
ParseResult PrimitiveParser::parseBuffers(StringRef attribute) {
  SmallVector<Attribute> views;
  auto parseOne = [&]() -> ParseResult {
    SMLoc loc = parser.getCurrentLocation();
    std::string role, order;
    SmallVector<int64_t> dims;
    OpAsmParser::UnresolvedOperand operand;
    Type type;
    if (parser.parseLess() || parser.parseKeywordOrString(&role) ||
        parseNumbers(dims, viewSizes) || parser.parseKeywordOrString(&order) ||
        parser.parseGreater())
      return failure();
    views.push_back(parser.getChecked<ViewAttr>(loc, parser.getContext(),
                                                StringRef(role), ArrayRef(dims),
                                                StringRef(order)));
    return failure(!views.back() || parser.parseOperand(operand) ||
                   parser.parseColonType(type) ||
                   parser.resolveOperand(operand, type, state.operands));
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, parseOne))
    return failure();
  state.addAttribute(attribute, builder.getArrayAttr(views));
  return success();
}

/// Parses `name = [numbers]` or `name = %size`.
ParseResult PrimitiveParser::parseOption() {
  StringRef name;
  if (parser.parseKeyword(&name) || parser.parseEqual())
    return failure();
  if (!llvm::is_contained(state.name.getAttributeNames(), name))
    return parser.emitError(parser.getNameLoc(), "has no option '")
           << name << "'";
  OpAsmParser::UnresolvedOperand value;
  if (OptionalParseResult result = parser.parseOptionalOperand(value);
      result.has_value()) {
    optionSizes[name].push_back(value);
    state.addAttribute(name, builder.getI64IntegerAttr(ShapedType::kDynamic));
    return *result;
  }
  SmallVector<int64_t> integers;
  if (parseNumbers(integers, optionSizes[name]))
    return failure();
  state.addAttribute(name, builder.getDenseI64ArrayAttr(integers));
  return success();
}

ParseResult PrimitiveParser::parse() {
  if (parser.parseKeyword("ins") || parseBuffers("input_views"))
    return failure();
  auto inputs = static_cast<int32_t>(state.operands.size());
  if (parser.parseKeyword("outs") || parseBuffers("output_views") ||
      (succeeded(parser.parseOptionalKeyword("with")) &&
       parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren,
                                      [&] { return parseOption(); })))
    return failure();

  Sizes sizes = viewSizes;
  for (StringAttr name : state.name.getAttributeNames())
    llvm::append_range(sizes, optionSizes.lookup(name));
  SMLoc loc = parser.getCurrentLocation();
  auto emitError = [&] {
    return parser.emitError(loc) << "'" << state.name << "' op ";
  };
  if (parser.resolveOperands(sizes, builder.getIndexType(), state.operands) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      failed(state.name.verifyInherentAttrs(state.attributes, emitError)) ||
      (succeeded(parser.parseOptionalArrow()) &&
       parser.parseTypeList(state.types)))
    return failure();
  state.attributes.set(
      "operandSegmentSizes",
      builder.getDenseI32ArrayAttr(
          {inputs, static_cast<int32_t>(state.operands.size()) - inputs}));
  return success();
}

ParseResult dnnl::parsePrimitive(OpAsmParser &parser, OperationState &state) {
  return PrimitiveParser(parser, state).parse();
}

static void printNumbers(OpAsmPrinter &printer, ArrayRef<Number> numbers,
                         bool isList = true) {
  printer << (isList ? "[" : "");
  llvm::interleaveComma(numbers, printer, [&](const Number &number) {
    if (number.value)
      printer << number.value;
    else
      printer << number.typical;
  });
  printer << (isList ? "]" : "");
}

static void printBuffers(OpAsmPrinter &printer,
                         ArrayRef<KernelParts::Buffer> buffers) {
  printer << '(';
  llvm::interleaveComma(buffers, printer, [&](const KernelParts::Buffer &one) {
    (printer << '<').printKeywordOrString(one.role);
    printNumbers(printer << ' ', one.dims);
    printer << ' ' << one.order << "> " << one.value << " : "
            << one.value.getType();
  });
  printer << ')';
}

void dnnl::printPrimitive(OpAsmPrinter &printer, PrimitiveOpInterface op) {
  KernelParts parts(op);
  printBuffers(printer << " ins", parts.inputs);
  printBuffers(printer << " outs", parts.outputs);

  SmallVector<StringRef> elided;
  for (StringAttr name : op->getName().getAttributeNames()) {
    KernelParts::Option option = parts.options.lookup(name);
    if (!option.isOpen())
      continue;
    printer << (elided.empty() ? " with(" : ", ") << name.getValue() << " = ";
    printNumbers(printer, option.numbers, option.isList);
    elided.push_back(name);
  }
  printer << (elided.empty() ? "" : ")");
  elided.append({"input_views", "output_views", "operandSegmentSizes"});
  printer.printOptionalAttrDict(op->getAttrs(), elided);
  if (op->getNumResults() > 0)
    printer << " -> " << op->getResultTypes();
}
