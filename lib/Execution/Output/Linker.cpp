//===- Linker.cpp - Runs the system's linker ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The linker is given the very libraries that this process has loaded, as the
// JIT would be. So it needs no C compiler, and no development package.
//
//===----------------------------------------------------------------------===//

#include "Execution/Output/Linker.h"

#include "nnopt/Runtime/CompiledModel.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <dlfcn.h>
#include <link.h>

using namespace llvm;

/// Returns the path of the library that defines `function`.
template <typename Function>
static std::string findLibraryOf(Function *function) {
  Dl_info info = {};
  SmallString<256> path;
  if (!dladdr(reinterpret_cast<void *>(function), &info) ||
      sys::fs::real_path(info.dli_fname, path))
    return {};
  return std::string(path);
}

/// Returns where the system's loader finds `name`, or an empty string.
static std::string findLibrary(const char *name) {
  void *handle = dlopen(name, RTLD_LAZY);
  if (!handle)
    return {};
  link_map *map = nullptr;
  std::string path =
      dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void *>(&map)) == 0
          ? map->l_name
          : "";
  dlclose(handle);
  return path;
}

Expected<std::string> mlir::nnopt::findLinker(StringRef name) {
  if (!name.empty()) {
    ErrorOr<std::string> path = sys::findProgramByName(name);
    if (path && sys::fs::can_execute(*path))
      return *path;
    return createStringError("cannot find the linker '" + name + "'");
  }
  // LLVM's own programs serve when their environment has not been activated.
  std::string library = findLibraryOf(sys::findProgramByName);
  std::string programs = (sys::path::parent_path(library) + "/../bin").str();
  for (ErrorOr<std::string> path :
       {sys::findProgramByName("ld.lld"), sys::findProgramByName("ld"),
        sys::findProgramByName("ld.lld", StringRef(programs))})
    if (path)
      return *path;
  return createStringError("cannot find a linker: neither 'ld.lld' nor 'ld' is "
                           "on PATH; install lld or binutils");
}

Error mlir::nnopt::linkLibrary(StringRef linker, ArrayRef<std::string> objects,
                               StringRef library, StringRef log) {
  // libgcc converts to and from f16. The library records only the names of
  // these, which whoever loads it has loaded or can find.
  std::vector<std::string> needed = {
      findLibraryOf(nnoptRtRun), findLibrary("libmvec.so.1"),
      findLibrary("libm.so.6"), findLibrary("libgcc_s.so.1"),
      findLibrary("libc.so.6")};
  SmallVector<StringRef> arguments = {
      linker,   "-shared", "--no-undefined", "--enable-new-dtags",
      "-o",     library,   "--as-needed",    "-rpath",
      "$ORIGIN"};
  append_range(arguments, objects);
  for (StringRef path : needed)
    if (!path.empty())
      arguments.push_back(path);

  std::string cause;
  if (sys::ExecuteAndWait(linker, arguments, /*Env=*/std::nullopt,
                          {StringRef(), log, log}, /*SecondsToWait=*/0,
                          /*MemoryLimit=*/0, &cause) == 0)
    return Error::success();
  if (auto messages = MemoryBuffer::getFile(log); messages && cause.empty())
    cause = (*messages)->getBuffer().trim();
  return createStringError("the linker '" + linker + "' failed" +
                           (cause.empty() ? "" : ": ") + cause);
}
