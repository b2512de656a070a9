//===- OutputFile.cpp - Writes a file whole or not at all -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Support/OutputFile.h"

#include "Support/Temporary.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

namespace fs = llvm::sys::fs;

llvm::Error mlir::nnopt::writeFile(
    llvm::StringRef path,
    llvm::function_ref<llvm::Error(llvm::raw_ostream &)> produce) {
  auto check = [&](std::error_code code) -> llvm::Error {
    if (!code)
      return llvm::Error::success();
    return llvm::createStringError("cannot write '" + path +
                                   "': " + code.message());
  };
  auto writeTo = [&](llvm::StringRef name,
                     fs::CreationDisposition disposition) -> llvm::Error {
    std::error_code code;
    llvm::raw_fd_ostream os(name, code, disposition);
    if (code)
      return check(code);
    llvm::Error error = produce(os);
    os.close();
    code = os.error();
    // The stream would otherwise end the process.
    os.clear_error();
    return error ? std::move(error) : check(code);
  };

  if (path == "-" || path == "/dev/stdout")
    return produce(llvm::outs());
  if (fs::exists(path) && !fs::is_regular_file(path))
    return writeTo(path, fs::CD_OpenExisting);

  // A symbolic link stays, and the file behind it is replaced.
  llvm::SmallString<128> target;
  if (fs::real_path(path, target))
    target = path;
  // fs::TempFile would also replace each '%' in the name of the folder.
  llvm::SmallString<32> name;
  fs::createUniquePath(".nnopt-%%%%%%%%%%%%", name, /*MakeAbsolute=*/false);
  llvm::SmallString<128> temporary = llvm::sys::path::parent_path(target);
  llvm::sys::path::append(temporary, name);

  Temporary removed(temporary.str().str());
  llvm::Error error = writeTo(temporary, fs::CD_CreateNew);
  return error ? std::move(error) : check(fs::rename(temporary, target));
}
