//===- Staging.cpp - Writes several files, or none ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/Output/Staging.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <tuple>

using namespace llvm;
using mlir::nnopt::Staging;
namespace fs = sys::fs;

static Error cannotWrite(const Twine &path, std::error_code code) {
  return createStringError("cannot write '" + path + "': " + code.message());
}

Error Staging::create(StringRef path) {
  destination = path.empty() ? "./" : (path + "/").str();
  // LLVM would also replace any '%' in the destination.
  SmallString<32> name;
  fs::createUniquePath(".nnopt-%%%%%%%%%%%%", name, /*MakeAbsolute=*/false);
  // The linker must not take a path for an option.
  folder.emplace(
      ((destination.front() == '/' ? "" : "./") + destination + name).str());
  if (std::error_code code = fs::create_directory(
          folder->path, /*IgnoreExisting=*/false, fs::owner_all))
    return cannotWrite(destination, code);
  return Error::success();
}

std::string Staging::getPath(StringRef name) const {
  return (folder->path + "/" + name).str();
}

Error Staging::write(StringRef name,
                     function_ref<Error(raw_pwrite_stream &)> produce) {
  std::error_code code;
  raw_fd_ostream os(getPath(name), code);
  if (code)
    return cannotWrite(destination + name, code);
  Error error = produce(os);
  os.close();
  code = os.error();
  // The stream would otherwise end the process.
  os.clear_error();
  if (error || !code)
    return error;
  return cannotWrite(destination + name, code);
}

Expected<std::unique_ptr<MemoryBuffer>> Staging::read(StringRef name) const {
  auto file = MemoryBuffer::getFile(getPath(name), /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  if (!file)
    return createFileError(getPath(name), file.getError());
  return std::move(*file);
}

Error Staging::publish(ArrayRef<std::string> names) {
  for (const std::string &name : names)
    if (fs::exists(destination + name) &&
        !fs::is_regular_file(destination + name))
      return createStringError("cannot write '" + destination + name +
                               "': it is not a regular file");
  auto getBackup = [&](const std::string &name) {
    return getPath(name + ".old");
  };
  DeferSignals deferred;
  for (size_t i = 0; i < names.size(); ++i) {
    std::string path = destination + names[i];
    // Unlike a rename, a link leaves no moment without the file.
    std::error_code code;
    if (fs::exists(path) && fs::create_hard_link(path, getBackup(names[i])))
      code = fs::copy_file(path, getBackup(names[i]));
    if (!code)
      code = fs::rename(getPath(names[i]), path);
    if (!code)
      continue;
    for (const std::string &name : names.take_front(i))
      if (fs::rename(getBackup(name), destination + name))
        std::ignore = fs::remove(destination + name);
    return cannotWrite(path, code);
  }
  return Error::success();
}
