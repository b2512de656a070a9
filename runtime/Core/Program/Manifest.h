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

#include <string>
#include <string_view>
#include <vector>

namespace nnopt::runtime {

/// Raise this when an older runtime would misread a new file: on an addition to
/// the manifest, to Runtime.h or to the kernel descriptions, unless it may be
/// ignored. Files of every
/// earlier version must still load; test/Tools/Inputs/stored holds one of each.
inline constexpr uint64_t kFormatVersion = 1;

/// The two functions of compiled code. The user's own name for the model might
/// be one that libc has.
inline constexpr const char *kRunSymbol = "nnopt.model";
inline constexpr const char *kLoadSymbol = "nnopt.model.load";

struct Manifest {
  struct Tensor {
    std::string name;
    NNOptRtElementType type;
    std::vector<int64_t> shape;
    uint64_t bytes;
  };
  struct Layer {
    std::vector<std::string> nodes;
    std::string op, format, shapes;
    /// The number of the runtime's kernel, or -1 for a generated loop.
    int64_t kernel;
    int64_t flops, bytes;
  };
  /// The weights lie end to end. Those that generated code reads come first and
  /// are kept. The rest are needed only until the kernels have packed them.
  struct Weights {
    /// For each entry of a function's table, where its weight starts.
    std::vector<uint64_t> runOffsets, loadOffsets;
    uint64_t keptBytes = 0, totalBytes = 0;
    uint64_t checksum = 0;
  };

  /// Such as `x86-64-v3`.
  std::string isa;
  std::vector<Tensor> inputs, outputs;
  std::vector<Layer> layers;
  Weights weights;
  uint64_t arenaBytes = 0;
};

uint64_t getWeightsChecksum(std::string_view kept, std::string_view rest);

/// Appends `manifest`, a checksum and the format version to a library's bytes.
void appendManifest(std::string &library, Manifest manifest);

/// Throws unless `library` is intact, and in this version of the format.
Manifest readManifest(std::string_view library);

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_PROGRAM_MANIFEST_H
