//===- HostIsa.h - The instructions that this CPU has ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_SUPPORT_HOSTISA_H
#define NNOPT_LIB_SUPPORT_HOSTISA_H

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <string>

namespace nnopt {

/// The levels of x86-64, each of which includes those before it.
enum class IsaLevel { NotX86, Baseline, V2, AVX2, AVX512 };

inline IsaLevel getHostIsaLevel() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("x86-64-v4"))
    return IsaLevel::AVX512;
  if (__builtin_cpu_supports("x86-64-v3"))
    return IsaLevel::AVX2;
  return __builtin_cpu_supports("x86-64-v2") ? IsaLevel::V2
                                             : IsaLevel::Baseline;
#else
  return IsaLevel::NotX86;
#endif
}

/// Returns the cap that the environment puts on oneDNN, in capitals.
inline std::string readIsaCapName() {
  const char *value = std::getenv("ONEDNN_MAX_CPU_ISA");
  if (!value || !*value)
    value = std::getenv("DNNL_MAX_CPU_ISA");
  std::string cap = value ? value : "";
  for (char &letter : cap)
    letter = std::toupper(static_cast<unsigned char>(letter));
  return cap;
}

/// Returns the level that this cap stands for, by oneDNN's rules.
inline IsaLevel readIsaCap() {
  std::string cap = readIsaCapName();
  if (cap == "SSE41" || cap == "AVX")
    return IsaLevel::V2;
  return cap == "AVX2" || cap == "AVX2_VNNI" || cap == "AVX2_VNNI_2"
             ? IsaLevel::AVX2
             : IsaLevel::AVX512;
}

/// Returns the level that kernels use on this CPU. Like oneDNN, it reads the
/// environment once.
inline IsaLevel getKernelIsaLevel() {
  static const IsaLevel kLevel = std::min(getHostIsaLevel(), readIsaCap());
  return kLevel;
}

/// Returns whether kernels may use the dot products of bytes, at that level.
inline bool kernelsUseVnni() {
#ifdef __x86_64__
  static const bool kUsesVnni = [] {
    std::string cap = readIsaCapName();
    if (getKernelIsaLevel() == IsaLevel::AVX512)
      return cap != "AVX512_CORE" && __builtin_cpu_supports("avx512vnni");
    return getKernelIsaLevel() == IsaLevel::AVX2 && cap != "AVX2" &&
           __builtin_cpu_supports("avxvnni");
  }();
  return kUsesVnni;
#else
  return false;
#endif
}

} // namespace nnopt

#endif // NNOPT_LIB_SUPPORT_HOSTISA_H
