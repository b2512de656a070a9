//===- JIT.cpp - From the LLVM dialect to code in memory ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/JIT.h"

#include "Execution/LLVM/Optimize.h"
#include "Execution/Processor.h"
#include "nnopt/Runtime/Runtime.h"

#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Target/TargetMachine.h"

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

llvm::Expected<std::unique_ptr<ExecutionEngine>>
mlir::nnopt::createJIT(ModuleOp module, bool vectorize) {
  if (llvm::Error error = initializeBackEnd())
    return error;
  // Generated code calls these, and the JIT sees only global symbols. A host
  // such as Python loads them privately.
  for (const char *library : {"libgcc_s.so.1", "libm.so.6"})
    llvm::sys::DynamicLibrary::LoadLibraryPermanently(library);
  auto host = llvm::orc::JITTargetMachineBuilder::detectHost();
  if (!host)
    return host.takeError();
  auto machine = host->createTargetMachine();
  if (!machine)
    return machine.takeError();
  auto optimize = [&, target = machine->get()](llvm::Module *code) {
    // The engine gives each function a wrapper, which nothing here calls.
    for (llvm::Function &function : llvm::make_early_inc_range(*code))
      if (function.getName().starts_with("_mlir_"))
        function.eraseFromParent();
    return optimizeModule(*code, *target, vectorize);
  };

  ExecutionEngineOptions options;
  options.transformer = optimize;
  options.enableGDBNotificationListener = false;
  options.enablePerfNotificationListener = false;
  auto engine = ExecutionEngine::create(module, options, std::move(*machine));
  if (engine)
    (*engine)->registerSymbols(getRuntimeSymbols);
  return engine;
}
