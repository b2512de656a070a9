//===- JIT.cpp - From the LLVM dialect to code in memory ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/JIT.h"

#include "Execution/Processor.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/DynamicLibrary.h"

using namespace mlir;

static llvm::orc::SymbolMap
getRuntimeSymbols(llvm::orc::MangleAndInterner mangle) {
  llvm::orc::SymbolMap symbols;
  auto add = [&](StringRef name, auto *function) {
    symbols[mangle(name)] = {llvm::orc::ExecutorAddr::fromPtr(function),
                             llvm::JITSymbolFlags::Exported};
  };
  add("nnoptRtAddKernel", nnoptRtAddKernel);
  add("nnoptRtFinishLoad", nnoptRtFinishLoad);
  add("nnoptRtExecute", nnoptRtExecute);
  add("nnoptRtParallelFor", nnoptRtParallelFor);
  add("nnoptRtCheck", nnoptRtCheck);
  add("nnoptRtEndLayer", nnoptRtEndLayer);
  add("nnoptRtNoteSize", nnoptRtNoteSize);
  add("nnoptRtDrawKey", nnoptRtDrawKey);
  add("nnoptRtFinishRun", nnoptRtFinishRun);
  add("nnoptRtGetSize", nnoptRtGetSize);
  add("nnoptRtRequire", nnoptRtRequire);
  add("nnoptRtAssume", nnoptRtAssume);
  add("nnoptRtPoll", nnoptRtPoll);
  add("nnoptRtReserve", nnoptRtReserve);
  add("nnoptRtAllocateOutput", nnoptRtAllocateOutput);
  add("nnoptRtGetCapacity", nnoptRtGetCapacity);
  add("nnoptRtExecuteSized", nnoptRtExecuteSized);
  add("nnoptRtSizedFor", nnoptRtSizedFor);
  return symbols;
}

llvm::Error mlir::nnopt::emitHostObject(ModuleOp module, bool vectorize,
                                        llvm::raw_pwrite_stream &os) {
  auto host = llvm::orc::JITTargetMachineBuilder::detectHost();
  if (!host)
    return host.takeError();
  return emitObjectFor(*host, host->getCPU(), module, vectorize, os);
}

llvm::Expected<void *>
mlir::nnopt::linkVariant(StringRef object, ::nnopt::runtime::Program &program) {
  if (llvm::Error error = initializeBackEnd())
    return error;
  // Generated code calls these, and the JIT sees only global symbols. A host
  // such as Python loads them privately.
  for (const char *library : {"libgcc_s.so.1", "libm.so.6", "libmvec.so.1"})
    llvm::sys::DynamicLibrary::LoadLibraryPermanently(library);
  std::unique_ptr<llvm::orc::LLJIT> jit;
  if (llvm::Error error =
          llvm::orc::LLJITBuilder()
              .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
              .create()
              .moveInto(jit))
    return error;
  if (llvm::Error error =
          jit->getMainJITDylib().define(absoluteSymbols(getRuntimeSymbols(
              {jit->getExecutionSession(), jit->getDataLayout()}))))
    return error;
  if (llvm::Error error =
          jit->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(object)))
    return error;

  // An error that names symbols must not outlive their JIT.
  auto lookUp = [&](StringRef name) -> llvm::Expected<void *> {
    llvm::Expected<llvm::orc::ExecutorAddr> address = jit->lookup(name);
    if (!address)
      return llvm::createStringError(Twine(toString(address.takeError())));
    return address->toPtr<void *>();
  };
  size_t number = program.variants.size();
  if (llvm::Error error =
          lookUp(::nnopt::runtime::kRunSymbols[number])
              .moveInto(program.variants.emplace_back().runFunction))
    return error;
  llvm::Expected<void *> load = lookUp(::nnopt::runtime::getLoadSymbol(number));
  program.code.emplace_back(std::move(jit));
  return load;
}
