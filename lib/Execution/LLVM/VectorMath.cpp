//===- VectorMath.cpp - The C library's vector functions ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/LLVM/VectorMath.h"

#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

/// Returns the vector ABI's letter, and the bits, for each width of `host`.
static SmallVector<std::pair<char, unsigned>>
getVectorKinds(const TargetMachine &host) {
  if (host.getTargetTriple().isAArch64())
    return {{'n', 128}};
  if (host.getTargetTriple().getArch() != Triple::x86_64)
    return {};
  SmallVector<std::pair<char, unsigned>> kinds = {{'b', 128}};
  if (host.getMCSubtargetInfo()->checkFeatures("+avx2"))
    kinds.emplace_back('d', 256);
  if (host.getMCSubtargetInfo()->checkFeatures("+avx512f"))
    kinds.emplace_back('e', 512);
  return kinds;
}

std::vector<VecDesc> mlir::nnopt::findVectorMath(const TargetMachine &host,
                                                 StringSaver &names) {
  auto library = sys::DynamicLibrary::getPermanentLibrary("libmvec.so.1");
  if (!library.isValid())
    return {};
  std::vector<VecDesc> found;
  auto add = [&](StringRef base, StringRef parameters, char kind,
                 unsigned vectorBits, unsigned bits) {
    unsigned lanes = vectorBits / bits;
    StringRef scalar = names.save(base + (bits == 32 ? "f" : ""));
    StringRef vector = names.save("_ZGV" + Twine(kind) + "N" + Twine(lanes) +
                                  parameters + "_" + scalar);
    if (!library.getAddressOfSymbol(vector.str().c_str()))
      return;
    StringRef intrinsic = names.save("llvm." + base + ".f" + Twine(bits));
    for (StringRef name : {scalar, intrinsic})
      found.emplace_back(name, vector, ElementCount::getFixed(lanes),
                         /*Masked=*/false,
                         names.save("_ZGV_LLVM_N" + Twine(lanes) + parameters),
                         std::nullopt);
  };
  for (StringRef base :
       {"acos", "acosh", "asin", "asinh", "atan", "atanh", "cos", "cosh", "erf",
        "exp", "expm1", "log", "log1p", "pow", "sin", "sinh", "tan", "tanh"})
    for (auto [kind, vectorBits] : getVectorKinds(host))
      for (unsigned bits : {32, 64})
        add(base, base == "pow" ? "vv" : "v", kind, vectorBits, bits);
  return found;
}
