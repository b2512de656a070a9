//===- Check.cpp - Compares an export with its original -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt-translate/Check.h"

#include "Common/Frontend.h"
#include "Execution/Diagnostics.h"
#include "Support/ElementTypes.h"
#include "nnopt-run/Call.h"
#include "nnopt-run/Inputs.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nnopt;

/// Gives an open batch the size 1, and any other open dimension 64.
static LogicalResult closeShapes(MutableArrayRef<ModelInput> inputs) {
  constexpr int64_t kOpenSize = 64;
  for (auto [number, input] : llvm::enumerate(inputs)) {
    auto shape = llvm::to_vector(input.type.getShape());
    for (auto [dim, size] : llvm::enumerate(shape))
      if (ShapedType::isDynamic(size))
        size = dim == 0 ? 1 : kOpenSize;
    if (failed(setInputShape(inputs, number, shape)))
      return failure();
  }
  return success();
}

namespace {
/// Runs models at the shapes, and on the inputs, that it chose for the first.
class Trial {
public:
  Trial(ArrayRef<std::string> fixedShapes, ArrayRef<std::string> checkedShapes)
      : fixedShapes(fixedShapes), checkedShapes(checkedShapes) {}

  FailureOr<std::vector<Array>> run(StringRef label, StringRef path,
                                    const FileContents *contents);

private:
  LogicalResult refine(MutableArrayRef<ModelInput> declared,
                       MLIRContext &context);

  ArrayRef<std::string> fixedShapes, checkedShapes;
  InputFiles files;
  std::optional<std::vector<Array>> inputs;
};
} // namespace

LogicalResult Trial::refine(MutableArrayRef<ModelInput> declared,
                            MLIRContext &context) {
  if (!inputs)
    return failure(failed(applyInputShapes(declared, fixedShapes, context)) ||
                   failed(applyInputShapes(declared, checkedShapes, context)) ||
                   failed(closeShapes(declared)) ||
                   failed(files.bind(declared, {}, context)));
  for (auto [number, array] : llvm::enumerate(*inputs))
    if (failed(setInputShape(declared, number, array.getSpec().shape)))
      return failure();
  return success();
}

FailureOr<std::vector<Array>> Trial::run(StringRef label, StringRef path,
                                         const FileContents *contents) {
  auto report = [&](llvm::Error error) {
    reportError(label, std::move(error));
    return failure();
  };
  std::unique_ptr<MLIRContext> context = createToolContext(label);
  LoadOptions loading;
  loading.files = contents;
  OwningOpRef<ModuleOp> module = loadModel(
      path, *context,
      [&](MutableArrayRef<ModelInput> declared) {
        return refine(declared, *context);
      },
      loading);
  if (!module)
    return failure();
  files.inspect(*module);
  // Both sides would otherwise pass through the rewrites that are in question.
  CompileOptions options;
  options.level = CompileOptions::Level::Unoptimized;
  options.ownsContext = true;
  std::unique_ptr<Executable> executable =
      Executable::compile(std::move(module), options);
  if (!executable)
    return failure();
  if (!inputs)
    if (llvm::Error error =
            files.take(executable->getInputs()).moveInto(inputs))
      return report(std::move(error));
  llvm::Expected<Call> call = Call::create(*executable, *inputs);
  if (!call)
    return report(call.takeError());
  if (llvm::Error error = call->run())
    return report(std::move(error));
  return call->takeOutputs();
}

/// Integers must be equal, and so must what is not finite.
static double measureError(const Array &actual, const Array &expected) {
  const TensorSpec &spec = expected.getSpec();
  if (actual.getSpec().shape != spec.shape)
    return HUGE_VAL;
  if (!getElementInfo(spec.type).getSemantics())
    return actual.getBytes() == expected.getBytes() ? 0 : HUGE_VAL;
  double error = 0, magnitude = 0;
  for (int64_t i : llvm::seq(spec.getNumElements())) {
    double got = actual.getNumber(i), wanted = expected.getNumber(i);
    if (std::isfinite(got) && std::isfinite(wanted)) {
      error = std::max(error, std::abs(got - wanted));
      magnitude = std::max(magnitude, std::abs(wanted));
    } else if (got != wanted && !(std::isnan(got) && std::isnan(wanted))) {
      return HUGE_VAL;
    }
  }
  return error == 0 ? 0 : error / magnitude;
}

FailureOr<double> nnopt::checkExport(StringRef path,
                                     const FileContents &exported,
                                     ArrayRef<std::string> fixedShapes,
                                     ArrayRef<std::string> checkedShapes) {
  Trial trial(fixedShapes, checkedShapes);
  FailureOr<std::vector<Array>> expected = trial.run(path, path, nullptr);
  if (failed(expected)) {
    reportError(path, "cannot run the original for the check; --check-shape "
                      "gives it other sizes");
    return failure();
  }
  FailureOr<std::vector<Array>> actual =
      trial.run("the export", kExportedName, &exported);
  if (failed(actual))
    return failure();
  double worst = 0;
  for (auto [got, wanted] : llvm::zip_equal(*actual, *expected)) {
    double error = measureError(got, wanted);
    double allowed = wanted.getSpec().getElementBytes() == 2 ? 2e-2 : 1e-3;
    if (error > allowed) {
      reportError(path, llvm::formatv("the export differs in output '{0}', "
                                      "with a relative error of {1:e1}",
                                      wanted.getSpec().name, error));
      return failure();
    }
    worst = std::max(worst, error);
  }
  return worst;
}
