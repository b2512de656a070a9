//===- ResourcesTest.cpp - Limits from control groups ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/Resources.h"

#include <gtest/gtest.h>

#include <cmath>
#include <fstream>
#include <map>
#include <string>

using nnopt::runtime::GroupLimits;
namespace fs = std::filesystem;

/// Reads the limits of a process whose /proc/self/cgroup is `groups`, where
/// /sys/fs/cgroup holds `files`.
static GroupLimits readLimits(const std::string &groups,
                              std::map<std::string, std::string> files) {
  std::string root = fs::temp_directory_path() / "nnopt-groups-XXXXXX";
  EXPECT_NE(mkdtemp(root.data()), nullptr);
  auto write = [&](const fs::path &path, const std::string &text) {
    fs::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text << '\n';
  };
  write("proc/self/cgroup", groups);
  for (const auto &[name, text] : files)
    write("sys/fs/cgroup/" + name, text);
  GroupLimits limits = GroupLimits::read(root);
  fs::remove_all(root);
  return limits;
}

TEST(Resources, TheTightestAncestorDecides) {
  GroupLimits limits =
      readLimits("0::/pods/a:b/c", {{"pods/cpu.max", "800000 100000"},
                                    {"pods/memory.max", "1000"},
                                    {"pods/a:b/cpu.max", "125000 50000"},
                                    {"pods/a:b/memory.max", "2000"},
                                    {"pods/a:b/c/cpu.max", "max 100000"},
                                    {"pods/a:b/c/memory.max", "max"},
                                    {"pods/other/cpu.max", "1000 100000"}});
  EXPECT_EQ(limits.cpus, 2.5);
  EXPECT_EQ(limits.bytes, 1000U);
}

TEST(Resources, VersionOneHasAHierarchyPerController) {
  GroupLimits limits =
      readLimits("5:cpuset:/x\n4:memory:/m\n2:cpu,cpuacct:/a/b\n0::/",
                 {{"cpu/a/cpu.cfs_quota_us", "300000"},
                  {"cpu/a/cpu.cfs_period_us", "100000"},
                  {"cpu/a/b/cpu.cfs_quota_us", "-1"},
                  {"cpu/a/b/cpu.cfs_period_us", "100000"},
                  {"cpu/x/cpu.cfs_quota_us", "1000"},
                  {"cpu/x/cpu.cfs_period_us", "100000"},
                  {"memory/m/memory.limit_in_bytes", "4096"}});
  EXPECT_EQ(limits.cpus, 3);
  EXPECT_EQ(limits.bytes, 4096U);
}

TEST(Resources, AContainerSeesOnlyItsOwnPart) {
  std::map<std::string, std::string> files = {{"memory.max", "2000"},
                                              {"job/memory.max", "1000"}};
  EXPECT_EQ(readLimits("0::/docker/1234", files).bytes, 2000U);
  EXPECT_EQ(readLimits("0::/docker/1234/job", files).bytes, 1000U);
}

TEST(Resources, NoGroupsMeanNoLimits) {
  GroupLimits limits = readLimits("", {});
  EXPECT_TRUE(std::isinf(limits.cpus));
  EXPECT_EQ(limits.bytes, UINT64_MAX);
}
