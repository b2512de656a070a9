//===- Outputs.cpp - Saves a model's results ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Outputs.h"

#include "Execution/Output/Staging.h"
#include "Npy.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <tuple>

using namespace mlir;
using namespace mlir::nnopt;
namespace fs = llvm::sys::fs;

static llvm::Error writeArrays(StringRef folder, ArrayRef<Array> arrays) {
  Staging staging;
  if (llvm::Error error = staging.create(folder))
    return error;
  std::vector<std::string> names;
  for (const Array &array : arrays) {
    names.push_back("output_" + std::to_string(names.size()) + ".npy");
    if (llvm::Error error = staging.write(
            names.back(), [&](raw_ostream &os) { return writeNpy(os, array); }))
      return error;
  }
  return staging.publish(names);
}

llvm::Error nnopt::saveOutputs(StringRef folder, ArrayRef<Array> outputs) {
  if (fs::is_directory(folder))
    return writeArrays(folder, outputs);
  if (std::error_code code = fs::create_directories(
          folder, /*IgnoreExisting=*/!fs::exists(folder)))
    return llvm::createFileError(folder, code);
  llvm::Error error = writeArrays(folder, outputs);
  // The folder is new, and goes unless something else is in it by now.
  if (error)
    std::ignore = fs::remove(folder);
  return error;
}
