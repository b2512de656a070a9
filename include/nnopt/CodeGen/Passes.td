//===- Passes.td - Passes from kernels to LLVM ------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_CODEGEN_PASSES_TD
#define NNOPT_CODEGEN_PASSES_TD

include "mlir/Pass/PassBase.td"

//===----------------------------------------------------------------------===//
// Preparation
//===----------------------------------------------------------------------===//

def DecomposeLinalgPass : Pass<"nn-decompose-linalg"> {
  let summary = "Rewrites the linalg ops that cannot be bufferized";
  let description = [{
    Turns `linalg.pack`, `linalg.unpack` and `linalg.softmax` on tensors into simpler
    ops. It is an error if MLIR cannot decompose one.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
    "::mlir::tensor::TensorDialect"];
}

def PrepareControlFlowPass : Pass<"nn-prepare-control-flow"> {
  let summary = "Adds the copies that loops and branches need to be bufferized";
  let description = [{
    An `scf` loop copies each tensor that it yields to the one that it carries, unless
    it has updated that one in place. A branch or `arith.select` copies the tensors that
    it chooses from. No allocation is then needed during a run.
  }];
  let dependentDialects = ["::mlir::bufferization::BufferizationDialect"];
}

def CheckOperandsPass : Pass<"nn-check-operands"> {
  let summary = "Guards the indices and divisors of upstream ops";
  let description = [{
    `tensor` and `arith` ops leave a bad index or divisor undefined, which would be a
    stray access or a trap. This adds a `cf.assert`, and gives the op a safe operand in
    case that fails. A slice, cast or pad that can never be valid is an error. Outside
    loops and branches, it also asserts what `tensor` and `linalg` ops need of dynamic sizes.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::cf::ControlFlowDialect"];
}

def VerifyStagePass : Pass<"nn-verify-stage"> {
  let summary = "Checks that a stage of compilation has left nothing undone";
  let description = [{
    Fails on the first op that the stage should have removed, and names the rule that it
    breaks. The rules say only what must be gone, so other dialects' ops always pass.
    The pipelines run this pass between their stages.
  }];
  let options = [
    Option<"stage", "stage", "std::string", "\"\"",
           "imported, optimized, kernels, linalg, bufferized or llvm">];
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

def FuseNativeKernelsPass : Pass<"dnnl-fuse"> {
  let summary = "Merges native kernels so that tensors stay in cache";
  let description = [{
    Has a pointwise convolution apply the elementwise chain before it as it reads, and
    runs a depthwise convolution row by row with the pointwise ones around it. A norm or
    a quantised convolution also finds the `range` for a dynamic quantisation after it.
  }];
  let options = [
    Option<"prologues", "prologues", "bool", "true",
           "Merge chains into the convolution after them">,
    Option<"depthwiseBlocks", "depthwise-blocks", "bool", "true",
           "Merge depthwise convolutions with their neighbours">];
  let dependentDialects = ["::mlir::dnnl::DNNLDialect"];
}

def FlushDenormalsPass : Pass<"dnnl-flush-denormals"> {
  let summary = "Lets kernels take denormal numbers for zero";
  let description = [{
    Marks each `dnnl` op on tensors `dnnl.flush_denormals`, since some CPUs take a hundred
    times as long over denormals. It leaves out the ops that only move data, and those
    with a denormal epsilon or bound.
  }];
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

def ExtendOutputsPass : Pass<"nn-extend-outputs", "::mlir::func::FuncOp"> {
  let summary = "Lets a cache grow without a copy of its past";
  let description = [{
    Finds each result that is an `nn.concat` of an argument, along a dynamic axis, where
    nothing else reads that argument. The caller's allocator puts the argument in that
    output, by copying it or because it is there already. The function only writes the
    new part, and reads the whole as a slice of a buffer with room to spare. The attribute
    `nn.extensions` lists these outputs.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::bufferization::BufferizationDialect",
    "::mlir::memref::MemRefDialect", "::mlir::rt::RTDialect",
    "::mlir::tensor::TensorDialect"];
}

def PollLoopsPass : Pass<"nn-poll-loops", "::mlir::func::FuncOp"> {
  let summary = "Lets a caller end the loops of a model's graph";
  let description = [{
    Ends each iteration with an `rt.poll`, in every `scf.while`, and in each `scf.for` that
    has `nn` ops, checks sizes, or replaces a tensor that it carries. Later passes treat
    the blocks of such a loop as they do a function's: its layers are kernels and threaded
    loops, and its buffers are planned. Any other loop becomes one layer.
  }];
  let dependentDialects = ["::mlir::rt::RTDialect"];
}

def LowerCarriedTensorsPass : Pass<"nn-lower-carried-tensors", "::mlir::func::FuncOp"> {
  let summary = "Passes tensors out of branches and around loops through memory";
  let description = [{
    Afterwards the graph's branches and loops pass on only sizes, which may therefore change.

    | A tensor that | Is stored in |
    |---|---|
    | A branch gives | A buffer, if its shape is static; the output, if it is only returned; or else a slot |
    | A loop only appends to, along its first axis | One slot, which grows |
    | A loop updates in place | The buffer that bufferization gives it |
    | A loop replaces | Two slots in turn, so that an iteration can write one while it reads the other |
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::bufferization::BufferizationDialect",
    "::mlir::memref::MemRefDialect", "::mlir::rt::RTDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect"];
}

def HoistBuffersPass : Pass<"nn-hoist-buffers", "::mlir::func::FuncOp"> {
  let summary = "Turns a function's results and weights into arguments";
  let description = [{
    Each result becomes a memref argument marked `nn.output`. Each constant of 1 KiB
    or more, or that a `dnnl` op reads, becomes an argument whose `nn.weight`
    attribute holds its value, so that weights never pass through LLVM.

    The argument for a result of dynamic shape only gives its type. The result is stored
    in an `rt.allocate_output`, which comes as early as its sizes are known.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::bufferization::BufferizationDialect",
    "::mlir::memref::MemRefDialect", "::mlir::rt::RTDialect",
    "::mlir::tensor::TensorDialect"];
}

def BufferizePass : Pass<"nn-bufferize", "::mlir::ModuleOp"> {
  let summary = "Turns tensors into memrefs, and copies with `linalg.copy`";
  let description = [{
    An op writes in place if no later op reads that buffer, and a result is computed
    in the memref that it is stored in. This takes linear time. A module with calls,
    or whose control flow moves tensors between buffers, gets MLIR's slower One-Shot
    analysis instead.

    Arguments get the identity layout. Copies are linalg ops, so that they become
    threaded loops and need no support library.
  }];
  let dependentDialects = ["::mlir::bufferization::BufferizationDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::memref::MemRefDialect"];
}

def PlaceConcatsPass : Pass<"nn-place-concats", "::mlir::func::FuncOp"> {
  let summary = "Has the operands of a concatenation computed in place";
  let description = [{
    Where a bufferized `dnnl.concat` joins the last dimension, replaces an operand's
    allocation with a slice of the result's, if all its users can work on a slice.
    The other operands are copied.
  }];
  let dependentDialects = ["::mlir::memref::MemRefDialect"];
}

def PlaceSlicesPass : Pass<"nn-place-slices", "::mlir::func::FuncOp"> {
  let summary = "Has native kernels read slices in place";
  let description = [{
    Where a native kernel alone reads the copy of a slice of an allocation, gives it
    the slice itself. The slice's rows must be evenly spaced, and nothing may write
    the allocation in between.
  }];
}

def PlanMemoryPass : Pass<"nn-plan-memory", "::mlir::func::FuncOp"> {
  let summary = "Places a function's allocations in one arena";
  let description = [{
    Adds an argument marked `nn.arena`, and turns each `memref.alloc` into a view of
    it. Buffers overlap only if no op lies within both of their lifetimes.

    Buffers of dynamic shape share slots by the same rule, and each slot is made as large
    as its largest by `rt.reserve`. Unless a size depends on data, that happens before
    any layer runs.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::memref::MemRefDialect", "::mlir::rt::RTDialect"];
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

def FuseLoopsPass : Pass<"nn-fuse-loops"> {
  let summary = "Fuses linalg ops where that repeats no work";
  let description = [{
    Fuses an elementwise op into its only consumer, across reshapes, unless that
    consumer reads an element more than once. An op that only broadcasts joins all its
    consumers. A long reduction with few results is split in two, so that threads can
    share the first part. A slice with gaps that several kernels read is copied once for all.
    A pad of static shape becomes one loop, as does such a concatenation of a few rows.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::tensor::TensorDialect"];
}

def ScheduleLoopsPass : Pass<"nn-schedule-loops"> {
  let summary = "Turns bufferized linalg ops into loops that LLVM can vectorise";
  let description = [{
    Orders the loops by their strides in memory, merges those that are contiguous, and
    cuts them into pieces for threads. Floating-point reductions may be reassociated.
    Windows, products and short rows become blocks of vectors in registers. A loop whose
    body compares its index with a bound, as a pad's does, is cut in two there.
    Dynamic sizes are scheduled for their typical values. An op whose indices are not
    linear stays.
  }];
  let options = [
    ListOption<"devices", "devices", "std::string",
               "The CPU whose registers to fill, such as cpu:avx2; by default this one">];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"];
}

def LinearizeAccessesPass
    : Pass<"nn-linearize-accesses", "::mlir::func::FuncOp"> {
  let summary = "Leaves nothing but addresses of the memrefs of dynamic shape";
  let description = [{
    Each load and store on such a memref gets one index, into a flat view. Its sizes and
    strides become arithmetic on those of the arguments. A loop then needs no descriptors,
    and LLVM sees which strides are equal.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::memref::MemRefDialect"];
}

def LowerMathPass : Pass<"nn-lower-math", "::mlir::ModuleOp"> {
  let summary = "Lowers the math ops that convert-math-to-llvm would do badly";
  let description = [{
    `expm1` and `log1p` become calls of libm, which is accurate near zero.
  }];
  let options = [
    Option<"approximate", "approximate", "bool", "true",
           "Use polynomials and products where they are within a few ulp">];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect"];
}

def WidenBooleansPass : Pass<"nn-widen-booleans"> {
  let summary = "Loads and stores booleans as bytes";
  let description = [{
    LLVM vectorises no loop that loads or stores an `i1`.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

//===----------------------------------------------------------------------===//
// The interface of compiled code
//===----------------------------------------------------------------------===//

def MarkLayersPass : Pass<"nn-mark-layers", "::mlir::ModuleOp"> {
  let summary = "Describes each kernel and loop for the profiler";
  let description = [{
    In each public function, calls `nnoptRtEndLayer` after every bufferized `dnnl` op,
    linalg op and loop. The attribute `nn.layers` gives their source nodes, shapes and work.
    Those that are dynamic follow from the sizes that it passes to `nnoptRtNoteSize`.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::LLVM::LLVMDialect"];
}

def LowerAllocationsPass : Pass<"nn-lower-allocations", "::mlir::ModuleOp"> {
  let summary = "Turns rt ops into calls of the runtime";
  let description = [{
    A function that has any must be run by `nnoptRtInvoke`.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::LLVM::LLVMDialect"];
}

def PackArgumentsPass : Pass<"nn-pack-arguments", "::mlir::ModuleOp"> {
  let summary = "Gives every entry point the same C signature";
  let description = [{
    Replaces the memref arguments of each public function with one pointer to a table
    of their addresses. The attribute `nn.buffers` describes the table's entries. An
    input's dynamic sizes come from `nnoptRtGetSize`.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
                           "::mlir::LLVM::LLVMDialect"];
}

#endif // NNOPT_CODEGEN_PASSES_TD
