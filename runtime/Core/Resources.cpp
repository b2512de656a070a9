//===- Resources.cpp - How much of the machine the process may use --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/Resources.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

using namespace nnopt::runtime;
namespace fs = std::filesystem;

/// Returns the folders of `group` and of its ancestors in the hierarchy that is
/// mounted at `mount`.
static std::vector<fs::path> findGroupFolders(const fs::path &mount,
                                              const fs::path &group) {
  // A container sees only the part of the hierarchy from its own group down.
  for (auto first = group.begin(); first != group.end(); ++first) {
    std::vector<fs::path> folders = {mount};
    for (auto name = first; name != group.end(); ++name)
      folders.push_back(folders.back() / *name);
    if (std::error_code error; fs::is_directory(folders.back(), error))
      return folders;
  }
  return {mount};
}

/// The files are those of versions 2 and 1 of control groups. Where there is no
/// limit, they hold "max" or -1.
static void applyGroup(const fs::path &folder, GroupLimits &limits) {
  double quota = 0, period = 0;
  if ((std::ifstream(folder / "cpu.max") >> quota >> period ||
       (std::ifstream(folder / "cpu.cfs_quota_us") >> quota &&
        std::ifstream(folder / "cpu.cfs_period_us") >> period)) &&
      quota > 0)
    limits.cpus = std::min(limits.cpus, quota / period);
  for (const char *name : {"memory.max", "memory.limit_in_bytes"})
    if (uint64_t bytes = 0; std::ifstream(folder / name) >> bytes)
      limits.bytes = std::min(limits.bytes, bytes);
}

GroupLimits GroupLimits::read(const fs::path &root) {
  GroupLimits limits;
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is ID:CONTROLLERS:GROUP, and version 2 names no controllers.
  for (std::string id, controllers, group;
       std::getline(groups, id, ':') &&
       std::getline(groups, controllers, ':') && std::getline(groups, group);) {
    for (std::string controller : {"", "cpu", "memory"})
      if (("," + controllers + ",").find("," + controller + ",") !=
          std::string::npos)
        for (const fs::path &folder :
             findGroupFolders(root / "sys/fs/cgroup" / controller,
                              fs::path(group).relative_path()))
          applyGroup(folder, limits);
  }
  return limits;
}

int nnopt::runtime::getDefaultThreads(int cores) {
  // The variable may be a list, whose first entry is for the outermost region.
  const char *asked = std::getenv("OMP_NUM_THREADS");
  if (int threads = 0;
      asked && std::istringstream(asked) >> threads && threads > 0)
    return threads;
  // Threads wait for each other, so one that the quota stops would stall all.
  return static_cast<int>(
      std::clamp<double>(GroupLimits::read().cpus, 1, cores));
}

uint64_t nnopt::runtime::getMemoryLimit() {
  return std::min(uint64_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE),
                  GroupLimits::read().bytes);
}
