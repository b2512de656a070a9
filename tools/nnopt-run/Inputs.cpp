//===- Inputs.cpp - Matches --input files to a model's inputs -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Inputs.h"

#include "Common/Frontend.h"
#include "IndexRanges.h"
#include "Npy.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace mlir::nnopt;

/// Names and paths may both hold '=', so the file that exists decides.
static size_t findSeparator(StringRef flag) {
  if (llvm::sys::fs::exists(flag))
    return StringRef::npos;
  for (auto [position, character] : llvm::enumerate(flag))
    if (character == '=' &&
        llvm::sys::fs::exists(flag.drop_front(position + 1)))
      return position;
  return flag.find('=');
}

llvm::Expected<InputFiles> InputFiles::read(ArrayRef<std::string> flags) {
  InputFiles result;
  for (StringRef flag : flags) {
    std::optional<std::string> name;
    StringRef path = flag;
    if (size_t separator = findSeparator(flag); separator != StringRef::npos) {
      name = flag.take_front(separator).str();
      path = flag.drop_front(separator + 1);
    }
    llvm::Expected<Array> array = readNpy(path);
    if (!array)
      return llvm::createFileError(path, array.takeError());
    result.files.push_back(
        {name, path.str(), array->getSpec().shape, std::move(*array)});
  }
  return result;
}

LogicalResult InputFiles::bind(MutableArrayRef<ModelInput> inputs,
                               ArrayRef<std::string> shapeFlags,
                               MLIRContext &context) {
  if (failed(applyInputShapes(inputs, shapeFlags, context)) ||
      failed(files.empty()
                 ? assumeBatchOfOne(inputs, "--input or --input-shape", context)
                 : bindFiles(inputs, context)))
    return failure();
  shapes.clear();
  for (const ModelInput &input : inputs)
    shapes.push_back(input.type.getShape());
  return success();
}

LogicalResult InputFiles::bindFiles(MutableArrayRef<ModelInput> inputs,
                                    MLIRContext &context) {
  Location loc = UnknownLoc::get(&context);
  bound.assign(inputs.size(), nullptr);
  for (File &file : files) {
    if (!file.name)
      continue;
    FailureOr<size_t> index = findInput(inputs, *file.name, context);
    if (failed(index))
      return failure();
    if (std::exchange(bound[*index], &file))
      return emitError(loc) << "input '" << *file.name << "' is given twice";
  }
  for (File &file : files) {
    if (file.name)
      continue;
    auto slot = llvm::find(bound, nullptr);
    if (slot == bound.end())
      return emitError(loc)
             << "got " << files.size() << " input files, but the model takes "
             << inputs.size();
    *slot = &file;
  }
  for (auto [index, file] : llvm::enumerate(bound)) {
    if (!file)
      return emitError(loc)
             << "no file is given for input '" << inputs[index].name << "'";
    // Adds the file's name to what setInputShape reports.
    ScopedDiagnosticHandler naming(&context,
                                   [path = file->path](Diagnostic &error) {
                                     error << " (from '" << path << "')";
                                     return failure();
                                   });
    if (failed(setInputShape(inputs, index, file->shape)))
      return failure();
  }
  return success();
}

void InputFiles::inspect(ModuleOp module) {
  indexRanges = findIndexRanges(module);
}

llvm::Expected<std::vector<Array>>
InputFiles::take(ArrayRef<TensorSpec> specs) {
  std::vector<Array> arrays;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): runs must be repeatable.
  std::mt19937_64 generator;
  for (auto [index, spec] : llvm::enumerate(specs)) {
    File *file = files.empty() ? nullptr : bound[index];
    if (file && file->array.getSpec().type == spec.type) {
      arrays.push_back(std::move(file->array));
      continue;
    }
    llvm::Expected<Array> array =
        file ? file->array.convert(spec.type)
             : Array::allocate({spec.name, spec.type, shapes[index]});
    if (!array)
      return llvm::createStringError(
          "input '" + spec.name + "'" +
          (file ? " from '" + file->path + "'" : "") + ": " +
          toString(array.takeError()));
    if (!file)
      array->randomize(generator,
                       indexRanges.empty() ? std::nullopt : indexRanges[index]);
    arrays.push_back(std::move(*array));
  }
  return arrays;
}
