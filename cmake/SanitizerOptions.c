//===- SanitizerOptions.c - ASan's settings for every binary --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// MLIR's inline code would poison memory that its uninstrumented library then
// uses. Some tests load the runtime into a plain program. And a tool must see a
// failed allocation to report it.
__attribute__((visibility("default"), weak)) const char *
__asan_default_options(void) {
  return "allow_user_poisoning=0:verify_asan_link_order=0:"
         "allocator_may_return_null=1:exitcode=99";
}

// The usual status, 1, is what tests expect of bad input.
__attribute__((visibility("default"), weak)) const char *
__ubsan_default_options(void) {
  return "print_stacktrace=1:exitcode=99";
}
