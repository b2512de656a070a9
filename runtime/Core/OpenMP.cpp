//===- OpenMP.cpp - The OpenMP runtime that oneDNN uses -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/OpenMP.h"

#include "Core/Errors.h"
#include "Core/Kernel.h"

#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <map>
#include <type_traits>

using namespace nnopt::runtime;

static constexpr std::string_view kProbe = "omp_get_max_threads";

static const link_map *findLibraryAt(const void *address) {
  Dl_info info;
  void *library = nullptr;
  dladdr1(address, &info, &library, RTLD_DL_LINKMAP);
  return static_cast<const link_map *>(library);
}

/// Returns the name by which `library` imports kProbe, and the function that it
/// was given. Looking the name up again could find another, since the result
/// depends on who asks, and when.
static std::pair<std::string_view, const void *>
findImport(const link_map &library) {
  std::map<int64_t, uintptr_t> tags;
  for (const ElfW(Dyn) *entry = library.l_ld; entry->d_tag != DT_NULL; ++entry)
    tags[entry->d_tag] = entry->d_un.d_val;
  // NOLINTBEGIN(performance-no-int-to-ptr): ELF holds addresses as numbers.
  const auto *symbols = reinterpret_cast<const ElfW(Sym) *>(tags[DT_SYMTAB]);
  const auto *names = reinterpret_cast<const char *>(tags[DT_STRTAB]);
  for (auto [table, bytes] :
       {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)}) {
    const auto *slots = reinterpret_cast<const ElfW(Rela) *>(tags[table]);
    for (size_t i = 0, end = tags[bytes] / sizeof(*slots); i < end; ++i) {
      const char *name = names + symbols[ELF64_R_SYM(slots[i].r_info)].st_name;
      if (std::string_view(name).find(kProbe) != std::string_view::npos)
        return {name, *reinterpret_cast<const void *const *>(
                          library.l_addr + slots[i].r_offset)};
    }
  }
  // NOLINTEND(performance-no-int-to-ptr)
  return {};
}

static OpenMP findOpenMP() {
  // A lazily bound import has no address until oneDNN has called it.
  auto [name, function] = findImport(*findLibraryAt(wakeOneDNN()));
  const link_map *library = findLibraryAt(function);
  void *handle =
      library ? dlopen(library->l_name, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (!handle)
    throw Failure(NNOptRtUnsupported, "oneDNN must be built for OpenMP");

  // The wheel gives its own copy's functions a prefix.
  std::string prefix(name.substr(0, name.find(kProbe)));
  auto bind = [&](auto &member, const char *symbol) {
    member = reinterpret_cast<std::remove_reference_t<decltype(member)>>(
        dlsym(handle, (prefix + symbol).c_str()));
    if (!member)
      throw Failure(NNOptRtUnsupported,
                    std::string("oneDNN's OpenMP runtime lacks ") + symbol);
  };
  OpenMP openMP = {};
  bind(openMP.startTeam, "GOMP_parallel");
  bind(openMP.getThreadNum, "omp_get_thread_num");
  bind(openMP.getNumThreads, "omp_get_num_threads");
  bind(openMP.getMaxThreads, "omp_get_max_threads");
  bind(openMP.getThreadLimit, "omp_get_thread_limit");
  bind(openMP.getDynamic, "omp_get_dynamic");
  bind(openMP.getMaxActiveLevels, "omp_get_max_active_levels");
  bind(openMP.inParallel, "omp_in_parallel");
  bind(openMP.setNumThreads, "omp_set_num_threads");
  bind(openMP.setDynamic, "omp_set_dynamic");
  bind(openMP.setMaxActiveLevels, "omp_set_max_active_levels");
  openMP.sharesFloatMode = dlsym(handle, (prefix + "__kmpc_fork_call").c_str());
  return openMP;
}

const OpenMP &OpenMP::get() {
  static const OpenMP kOpenMP = findOpenMP();
  return kOpenMP;
}
