//===- Diagnostics.cpp - Messages as users see them -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/Diagnostics.h"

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

std::string mlir::nnopt::makePrintable(StringRef text) {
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

std::unique_ptr<MLIRContext> mlir::nnopt::createToolContext(StringRef path,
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
