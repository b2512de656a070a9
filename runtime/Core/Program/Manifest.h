//===- Manifest.h - What compiled code needs, and gives -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The manifest is stored at the end of a compiled library, so that all can be
// checked before the system's loader, which trusts its input, sees the file.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_CORE_PROGRAM_MANIFEST_H
#define NNOPT_RUNTIME_CORE_PROGRAM_MANIFEST_H

#include "nnopt/Runtime/CompiledModel.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace nnopt::runtime {

/// Raise this when an older runtime would misread a new file: on an addition to
/// the manifest, to Runtime.h or to the kernel descriptions, unless it may be
/// ignored. Files of every
/// earlier version must still load; test/Tools/Inputs/stored holds one of each.
inline constexpr uint64_t kFormatVersion = 2;

/// The function that runs each variant. The user's own name for the model might
/// be one that libc has.
inline constexpr const char *kRunSymbols[] = {"nnopt.model",
                                              "nnopt.model.general"};

inline std::string getLoadSymbol(size_t variant) {
  return std::string(kRunSymbols[variant]) + ".load";
}

/// The size of a dimension that may differ from run to run.
inline constexpr int64_t kOpenSize = -1;

inline bool isOpen(const std::vector<int64_t> &shape) {
  return std::find(shape.begin(), shape.end(), kOpenSize) != shape.end();
}

struct Manifest {
  struct Tensor {
    std::string name;
    NNOptRtElementType type;
    std::vector<int64_t> shape;
    /// 0 if the shape is open.
    uint64_t bytes;
    uint64_t elementBytes;
    /// For each dimension, its name or an empty string.
    std::vector<std::string> symbols;
  };

  /// A share of a layer's work at typical sizes.
  struct Work {
    int64_t flops, bytes;
    /// The numbers of the noted sizes to which it is proportional.
    std::vector<int64_t> factors;
  };

  struct Layer {
    /// Returns the layer as it is at the `noted` sizes.
    Layer resize(const std::vector<int64_t> &typical,
                 const std::vector<int64_t> &noted) const;

    std::vector<std::string> nodes;
    std::string op, format, shapes;
    /// The number of the runtime's kernel, or -1 for a generated loop.
    int64_t kernel;
    int64_t flops, bytes;
    /// For each `~` of the shapes, the number of a noted size. These two
    /// are empty if there is none.
    std::vector<int64_t> sizes;
    std::vector<Work> work;
  };

  struct Extension {
    uint64_t output;
    NNOptRtExtension of;
  };

  /// One compilation of the model.
  struct Variant {
    /// Returns null if `output` extends no input.
    const NNOptRtExtension *findExtension(size_t output) const;

    std::vector<Layer> layers;
    /// The typical value of each size that a profiled run notes.
    std::vector<int64_t> typicalSizes;
    /// For each weight in a function's table, where it starts in the file.
    std::vector<uint64_t> runOffsets, loadOffsets;
    uint64_t arenaBytes = 0;
    /// What the code knows of each output's shape. It asks for those that are
    /// open, and finds the others in its table.
    std::vector<std::vector<int64_t>> outputShapes;
    std::vector<Extension> extensions;
  };

  /// The weights lie end to end. Those that generated code reads come first and
  /// are kept. The rest are needed only until the kernels have packed them.
  struct Weights {
    uint64_t keptBytes = 0, totalBytes = 0;
    uint64_t checksum = 0;
  };

  /// Such as `x86-64-v3`.
  std::string isa;
  std::vector<Tensor> inputs, outputs;
  /// If the first makes assumptions about the sizes, a second serves the calls
  /// that break them.
  std::vector<Variant> variants;
  Weights weights;
};

uint64_t getWeightsChecksum(std::string_view kept, std::string_view rest);

/// Appends `manifest`, a checksum and the format version to a library's bytes.
void appendManifest(std::string &library, Manifest manifest);

/// Throws unless `library` is intact, and in a known version of the format.
Manifest readManifest(std::string_view library);

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_PROGRAM_MANIFEST_H
