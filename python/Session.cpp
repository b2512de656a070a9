//===- Session.cpp - What one call of the compiler works with -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Session.h"

#include "Descriptions.h"
#include "Execution/Diagnostics.h"
#include "Snapshot.h"
#include "Support/Temporary.h"

#include <sys/mman.h>

using namespace mlir;
using namespace mlir::nnopt;
namespace nb = nanobind;

StringRef mlir::nnopt::getContents(nb::handle file) {
  if (PyMemoryView_Check(file.ptr())) {
    const Py_buffer *buffer = PyMemoryView_GET_BUFFER(file.ptr());
    return {static_cast<const char *>(buffer->buf), size_t(buffer->len)};
  }
  return nb::isinstance<Snapshot>(file) ? nb::cast<Snapshot &>(file).getBytes()
                                        : view(nb::cast<nb::bytes>(file));
}

Options::Options() {
  ownsContext = true;
  isCancelled = [flag = cancelled] { return flag->load(); };
}

void Options::setKernelTimes(const nb::bytes &contents) {
  int descriptor = memfd_create("tuning", MFD_CLOEXEC);
  kernelTimes = {fdopen(descriptor, "w"),
                 [](FILE *file) { return file && std::fclose(file); }};
  if (!kernelTimes ||
      std::fwrite(contents.data(), 1, contents.size(), kernelTimes.get()) !=
          contents.size() ||
      std::fflush(kernelTimes.get()) != 0)
    throw std::system_error(errno, std::generic_category(),
                            "cannot copy the tuning file");
  tuning = "/proc/self/fd/" + std::to_string(descriptor);
}

void Options::cancel() const {
  *cancelled = true;
  // The process may end before the compilation notices.
  Temporary::removeAll();
}

void Options::useCache(const nb::bytes &folder, const std::string &request) {
  cache.folder = view(folder);
  cache.request = request;
}

Session::Session(const nb::bytes &path, const nb::bytes &label,
                 const nb::dict &contents)
    : path(view(path)), context(createToolContext(view(label), os)) {
  for (auto [name, file] : contents)
    files[view(nb::cast<nb::bytes>(name))] = getContents(file);
}

OwningOpRef<ModuleOp> Session::read(InputRefiner refine, LoadOptions options) {
  options.files = files.empty() ? nullptr : &files;
  options.borrowsWeights = true;
  return loadModel(path, *context, refine, options);
}

OwningOpRef<ModuleOp> Session::load(Shapes shapes,
                                    const CompileOptions &options) {
  for (std::vector<int64_t> &shape : shapes)
    llvm::replace(shape, int64_t(-1), ShapedType::kDynamic);
  auto refine = [&](MutableArrayRef<ModelInput> inputs) {
    for (size_t i = 0; i < std::min(inputs.size(), shapes.size()); ++i)
      if (failed(setInputShape(inputs, i, shapes[i])))
        return failure();
    return success();
  };
  LoadOptions loading;
  loading.convertToNN = options.level != CompileOptions::Level::Reference;
  loading.explain = options.explain;
  OwningOpRef<ModuleOp> module = read(refine, loading);
  require(static_cast<bool>(module));
  return module;
}

void Session::require(bool hasSucceeded) const {
  if (!hasSucceeded)
    throw Failure(StringRef(messages).rtrim().str());
}
