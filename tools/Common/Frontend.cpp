//===- Frontend.cpp - What the tools that open models share ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/Frontend.h"

#include "nnopt/Compiler/Pipelines.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Unicode.h"

using namespace mlir;
using namespace mlir::nnopt;

static StringRef getLabel(DiagnosticSeverity severity) {
  switch (severity) {
  case DiagnosticSeverity::Note:
    return "note";
  case DiagnosticSeverity::Warning:
    return "warning";
  case DiagnosticSeverity::Error:
    return "error";
  case DiagnosticSeverity::Remark:
    return "remark";
  }
  llvm_unreachable("unknown severity");
}

std::string nnopt::makePrintable(StringRef text) {
  std::string result;
  while (!text.empty()) {
    const llvm::UTF8 *next = text.bytes_begin();
    llvm::UTF32 code = 0;
    bool isValid =
        llvm::convertUTF8Sequence(&next, text.bytes_end(), &code,
                                  llvm::strictConversion) == llvm::conversionOK;
    StringRef bytes = text.take_front(isValid ? next - text.bytes_begin() : 1);
    text = text.drop_front(bytes.size());
    if (isValid && llvm::sys::unicode::isPrintable(static_cast<int>(code)))
      result += bytes;
    else
      for (uint8_t byte : bytes.bytes())
        result += "\\x" + llvm::toHex(byte);
  }
  return result;
}

static std::string getLine(StringRef path, const Diagnostic &diagnostic) {
  std::string line;
  llvm::raw_string_ostream os(line);
  Location loc = diagnostic.getLocation();
  os << path;
  // A remark that names its nodes, or counts them, needs no position as well.
  bool isRemark = diagnostic.getSeverity() == DiagnosticSeverity::Remark;
  if (auto position = loc->findInstanceOf<FileLineColLoc>();
      position && position.getLine() != 0 && !isRemark)
    os << ':' << position.getLine() << ':' << position.getColumn();
  os << ": " << getLabel(diagnostic.getSeverity()) << ": ";
  if (auto node = loc->findInstanceOf<NameLoc>(); node && !isRemark)
    os << "node '" << node.getName().getValue() << "': ";
  os << diagnostic;
  return makePrintable(line);
}

std::unique_ptr<MLIRContext> nnopt::createToolContext(StringRef path,
                                                      raw_ostream &os) {
  DialectRegistry registry;
  registerDialects(registry);
  // A model is one function, so a thread pool would only sit beside OpenMP's.
  auto context =
      std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  context->printOpOnDiagnostic(false);
  context->getDiagEngine().registerHandler(
      [path = path.str(), &os](Diagnostic &diagnostic) {
        os << getLine(path, diagnostic) << '\n';
      });
  return context;
}

int nnopt::reportError(StringRef path, const Twine &message) {
  llvm::errs() << makePrintable((path + ": error: " + message).str()) << '\n';
  return 1;
}

int nnopt::reportError(StringRef path, llvm::Error error) {
  return reportError(path, toString(std::move(error)));
}

FailureOr<size_t> nnopt::findInput(ArrayRef<ModelInput> inputs, StringRef name,
                                   MLIRContext &context) {
  for (auto [index, input] : llvm::enumerate(inputs))
    if (input.name == name)
      return index;
  InFlightDiagnostic error = emitError(UnknownLoc::get(&context));
  error << "the model has no input '" << name << "'; its inputs are:";
  for (const ModelInput &input : inputs)
    error << " '" << input.name << "'";
  return failure();
}

LogicalResult nnopt::applyInputShapes(MutableArrayRef<ModelInput> inputs,
                                      ArrayRef<std::string> flags,
                                      MLIRContext &context) {
  for (StringRef flag : flags) {
    auto [name, text] = flag.rsplit('=');
    SmallVector<int64_t> shape;
    bool isValid = flag.contains('=');
    if (!text.empty())
      for (StringRef size : llvm::split(text, 'x'))
        isValid &=
            !size.getAsInteger(10, shape.emplace_back()) && shape.back() >= 0;
    if (!isValid)
      return emitError(UnknownLoc::get(&context))
             << "expected --input-shape NAME=1x3x224x224, but got '" << flag
             << "'";
    FailureOr<size_t> index = findInput(inputs, name, context);
    if (failed(index) || failed(setInputShape(inputs, *index, shape)))
      return failure();
  }
  return success();
}

LogicalResult nnopt::assumeBatchOfOne(MutableArrayRef<ModelInput> inputs,
                                      StringRef flags, MLIRContext &context) {
  Location loc = UnknownLoc::get(&context);
  for (auto [index, input] : llvm::enumerate(inputs)) {
    if (!input.hasRank)
      return emitError(loc) << "input '" << input.name
                            << "' has no shape; give it one with " << flags;
    if (input.type.hasStaticShape())
      continue;
    SmallVector<int64_t> shape(input.type.getShape());
    if (ShapedType::isDynamicShape(ArrayRef(shape).drop_front()))
      return emitError(loc)
             << "input '" << input.name << "' is a " << input.type
             << "; fix its symbolic dimensions with " << flags;
    emitWarning(loc) << "taking the batch size of input '" << input.name
                     << "' to be 1; set it with --input-shape";
    shape.front() = 1;
    if (failed(setInputShape(inputs, index, shape)))
      return failure();
  }
  return success();
}
