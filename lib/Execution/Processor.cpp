//===- Processor.cpp - Machine code for a chosen CPU ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/Processor.h"

#include "Core/Program/Files.h"
#include "Execution/LLVM/Optimize.h"
#include "Support/HostIsa.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/X86TargetParser.h"

using namespace mlir;
using namespace mlir::nnopt;

llvm::Error mlir::nnopt::initializeBackEnd() {
  // Registering a target is not thread-safe, and a static's initialiser is.
  static const bool lacksTarget = llvm::InitializeNativeTarget() ||
                                  llvm::InitializeNativeTargetAsmPrinter();
  if (lacksTarget)
    return llvm::createStringError("this LLVM has no back end for the host");
  return llvm::Error::success();
}

static bool hasFeaturesOf(StringRef cpu, StringRef isa) {
  SmallVector<StringRef> present, wanted;
  llvm::X86::getFeaturesForCPU(cpu, present);
  llvm::X86::getFeaturesForCPU(isa, wanted);
  return llvm::all_of(wanted, [&](StringRef feature) {
    return llvm::is_contained(present, feature);
  });
}

/// Finds the instructions for bf16 that `cpu` has, and that oneDNN may use.
static void findBFloat16(Processor &processor, StringRef cpu) {
  SmallVector<StringRef> listed;
  llvm::StringMap<bool> own;
  std::string cap;
  if (cpu == "native") {
    own = llvm::sys::getHostCPUFeatures();
    cap = ::nnopt::readIsaCapName();
  } else {
    llvm::X86::getFeaturesForCPU(cpu, listed);
  }
  auto has = [&](StringRef feature) {
    return own.lookup(feature) || llvm::is_contained(listed, feature);
  };
  StringRef name = cap;
  bool allowsAll = llvm::is_contained({"", "ALL", "DEFAULT"}, name) ||
                   name.contains("AMX") || name.starts_with("AVX10_2");
  processor.hasBFloat16 =
      has("avx512bf16") &&
      (allowsAll || name.ends_with("16") || name.starts_with("AVX10"));
  processor.hasBFloat16Tiles = has("amx-bf16") && allowsAll;
}

llvm::Expected<Processor> Processor::get(StringRef cpu) {
  bool isNative = cpu == "native";
  std::string name = (isNative ? llvm::sys::getHostCPUName() : cpu).str();
  if (llvm::Triple(llvm::sys::getProcessTriple()).getArch() !=
      llvm::Triple::x86_64) {
    if (!isNative)
      return llvm::createStringError(
          "on this architecture, the target CPU must be 'native'");
    return Processor{"generic", name, "cpu:generic"};
  }
  if (!isNative &&
      llvm::X86::parseArchX86(cpu, /*Only64Bit=*/true) == llvm::X86::CK_None)
    return llvm::createStringError(
        "unknown target CPU '" + cpu +
        "'; expected native, x86-64, x86-64-v2, x86-64-v3, x86-64-v4, or a "
        "name such as skylake or znver4");

  static constexpr std::pair<const char *, const char *> kLevels[] = {
      {"x86-64-v4", "cpu:avx512"},
      {"x86-64-v3", "cpu:avx2"},
      {"x86-64-v2", "cpu:generic"}};
  // A virtual machine may hide some of what its CPU's name implies.
  for (auto [isa, device] : kLevels) {
    if (isNative ? ::nnopt::runtime::supportsIsa(isa)
                 : hasFeaturesOf(cpu, isa)) {
      Processor processor{isa, name, device};
      findBFloat16(processor, cpu);
      return processor;
    }
  }
  return Processor{"x86-64", name, "cpu:generic"};
}

CompileOptions Processor::fitPrecision(CompileOptions options,
                                       Location loc) const {
  // The passes refuse bf16 with strict math, whatever the CPU.
  if (options.precision != "bf16" || options.strictMath)
    return options;
  if (!hasBFloat16) {
    emitWarning(
        loc, "the CPU has no instructions for bf16, so the model stays in f32");
    options.precision = "f32";
  } else if (hasBFloat16Tiles) {
    // Tiles multiply faster than Winograd's algorithm does in f32.
    options.disabled.emplace_back("winograd");
  }
  return options;
}

llvm::Error Processor::emitObject(ModuleOp module, bool vectorize,
                                  llvm::raw_pwrite_stream &os) const {
  llvm::orc::JITTargetMachineBuilder target(
      llvm::Triple{llvm::sys::getProcessTriple()});
  return emitObjectFor(target.setCPU(isa), cpu, module, vectorize, os);
}

llvm::Error
mlir::nnopt::emitObjectFor(llvm::orc::JITTargetMachineBuilder target,
                           StringRef cpu, ModuleOp module, bool vectorize,
                           llvm::raw_pwrite_stream &os) {
  if (llvm::Error error = initializeBackEnd())
    return error;
  target.setRelocationModel(llvm::Reloc::PIC_)
      .setCodeModel(llvm::CodeModel::Small);
  std::unique_ptr<llvm::TargetMachine> machine;
  if (llvm::Error error = target.createTargetMachine().moveInto(machine))
    return error;

  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> code = translateModuleToLLVMIR(module, context);
  if (!code)
    return llvm::createStringError("cannot translate the model to LLVM IR");
  code->setTargetTriple(machine->getTargetTriple());
  code->setDataLayout(machine->createDataLayout());
  for (llvm::Function &function : *code) {
    function.addFnAttr("tune-cpu", cpu);
    // LLVM spares Intel's CPUs the lower clock of the widest vectors, but the
    // kernels use those anyway.
    if (machine->getTargetTriple().isX86())
      function.addFnAttr("prefer-vector-width", "512");
  }
  if (llvm::Error error = optimizeModule(*code, *machine, vectorize))
    return error;

  llvm::legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, os, /*DwoOut=*/nullptr,
                                   llvm::CodeGenFileType::ObjectFile))
    return llvm::createStringError("this LLVM cannot write object files");
  passes.run(*code);
  return llvm::Error::success();
}
