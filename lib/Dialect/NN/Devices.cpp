//===- Devices.cpp - The hardware that a module targets -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Dialect/NN/Devices.h"

#include "Support/HostIsa.h"
#include "nnopt/Dialect/NN/NNDialect.h"

#include "mlir/IR/Operation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::nn;

static Isa getHostIsa() {
  using ::nnopt::IsaLevel;
  IsaLevel level = ::nnopt::getKernelIsaLevel();
  if (level == IsaLevel::AVX512)
    return Isa::AVX512;
  return level == IsaLevel::AVX2 ? Isa::AVX2 : Isa::Generic;
}

template <typename Name>
static LogicalResult reject(Location loc, const Name &name) {
  return emitError(loc) << "malformed device " << name
                        << "; expected cpu, cpu:avx2, cpu:avx512, cpu:generic, "
                           "gpu, or gpu:sm_NN such as gpu:sm_70";
}

/// Brings the spellings of other frameworks to `KIND` or `KIND:MODEL`. Which of
/// several devices an op is on makes no difference to its layout.
static std::string normalizeDevice(StringRef written) {
  std::string lower = written.trim().lower();
  StringRef name = lower;
  // TensorFlow writes paths, such as /job:worker/task:0/device:GPU:1.
  if (name.starts_with("/"))
    name = name.rsplit('/').second;
  name.consume_front("device:");
  SmallVector<StringRef> parts;
  name.split(parts, ':');
  if (parts.front() == "cuda")
    parts.front() = "gpu";
  // A larger number is more likely a compute capability that lacks its `sm_`.
  constexpr unsigned kMaxDevices = 32;
  if (unsigned number = 0; parts.size() > 1 &&
                           !parts[1].getAsInteger(10, number) &&
                           number < kMaxDevices)
    parts.erase(parts.begin() + 1);
  return llvm::join(parts, ":");
}

LogicalResult Devices::add(StringRef written, Location loc) {
  std::string name = normalizeDevice(written);
  auto cpu = llvm::StringSwitch<std::optional<Isa>>(name)
                 .Case("cpu", getHostIsa())
                 .Case("cpu:generic", Isa::Generic)
                 .Case("cpu:avx2", Isa::AVX2)
                 .Case("cpu:avx512", Isa::AVX512)
                 .Default(std::nullopt);
  if (cpu) {
    isa = std::min(*cpu, isa.value_or(*cpu));
    return success();
  }
  int capability = 0;
  StringRef model = name;
  // As in sm_90a, a letter names the features of one chip or of its family.
  if (name != "gpu" &&
      (!model.consume_front("gpu:sm_") ||
       model.consumeInteger(10, capability) || capability < 10 ||
       !llvm::is_contained({"", "a", "f"}, model)))
    return reject(loc, "'" + written.str() + "'");
  computeCapability =
      std::min(capability, computeCapability.value_or(capability));
  return success();
}

FailureOr<Devices> Devices::parse(ArrayRef<std::string> names, Location loc) {
  Devices devices;
  if (names.empty())
    devices.isa = getHostIsa();
  for (StringRef name : names)
    if (failed(devices.add(name.trim(), loc)))
      return failure();
  return devices;
}

FailureOr<Devices> Devices::parse(Attribute names, Location loc) {
  auto array = dyn_cast<ArrayAttr>(names);
  if (!array || !llvm::all_of(array, llvm::IsaPred<StringAttr>))
    return emitError(loc) << "expected " << kDevicesAttrName
                          << R"( to be an array such as ["cpu", "gpu:sm_70"])";
  return parse(SmallVector<std::string>(array.getAsValueRange<StringAttr>()),
               loc);
}

FailureOr<Devices> Devices::parseOrInherit(ArrayRef<std::string> names,
                                           Operation *root) {
  for (Operation *op = root; op && names.empty(); op = op->getParentOp())
    if (Attribute listed = op->getDiscardableAttr(kDevicesAttrName))
      return parse(listed, op->getLoc());
  return parse(names, root->getLoc());
}

FailureOr<Devices> Devices::getFor(Operation *op) const {
  Attribute attribute = op->getDiscardableAttr(kDeviceAttrName);
  if (!attribute)
    return *this;
  auto name = dyn_cast<StringAttr>(attribute);
  if (!name)
    return reject(op->getLoc(), attribute);
  Devices pinned = *this;
  pinned.isa.reset();
  pinned.computeCapability.reset();
  // A bare kind means the listed devices of that kind.
  std::string kind = normalizeDevice(name);
  if (kind == "gpu")
    pinned.computeCapability = computeCapability;
  else if (kind == "cpu" && isa)
    pinned.isa = isa;
  else if (failed(pinned.add(name, op->getLoc())))
    return failure();
  return pinned;
}
