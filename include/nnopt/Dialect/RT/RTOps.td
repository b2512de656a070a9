//===- RTOps.td - Memory that the runtime provides --------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_RT_RTOPS_TD
#define NNOPT_DIALECT_RT_RTOPS_TD

include "mlir/IR/OpBase.td"

def RT_Dialect : Dialect {
  let name = "rt";
  let cppNamespace = "::mlir::rt";
  let summary = "What a run asks of the runtime";
  let description = [{
    The lowering of a function with dynamic sizes asks for its buffers with these ops, and
    `nn-lower-allocations` turns each into a call of the runtime. One that cannot be
    granted ends the run, with a message that names the op's location.
  }];
}

class RT_Op<string mnemonic, list<Trait> traits = []>
    : Op<RT_Dialect, mnemonic, traits>;

defvar RT_Number = ConfinedAttr<I64Attr, [IntNonNegative]>;

def RT_ReserveOp : RT_Op<"reserve", [AttrSizedOperandSegments]> {
  let summary = "Makes a slot large enough for a buffer";
  let description = [{
    A slot is a block of bytes that the runtime keeps from run to run. If it grows here, it
    may move with its contents, so what was reserved of it before is no longer valid. It
    does not shrink during a run. A `shift`, which is 0 or 1, is added to its number.

    ```mlir
    %bytes = rt.reserve 0 for memref<?x384xf32>(%rows) : memref<?xi8>
    ```
  }];
  let arguments = (ins RT_Number:$slot, Optional<Index>:$shift,
                       TypeAttrOf<AnyMemRef>:$held, Variadic<Index>:$sizes);
  let results = (outs MemRefRankOf<[I8], [1]>:$bytes);
  let assemblyFormat =
      "$slot (`+` $shift^)? `for` $held `` `(` $sizes `)` attr-dict `:` type($bytes)";
  let hasVerifier = 1;
}

def RT_AllocateOutputOp : RT_Op<"allocate_output"> {
  let summary = "Has the caller allocate an output";
  let description = [{
    If the function's `nn.extensions` lists the output, the buffer already holds the input
    that it extends, and is laid out for its `rt.capacity` along that axis.

    ```mlir
    %logits = rt.allocate_output 0(%rows) : memref<?x1000xf32>
    ```
  }];
  let arguments = (ins RT_Number:$number, Variadic<Index>:$sizes);
  let results = (outs AnyMemRef:$buffer);
  let assemblyFormat = "$number `` `(` $sizes `)` attr-dict `:` type($buffer)";
  let hasVerifier = 1;
}

def RT_PollOp : RT_Op<"poll"> {
  let summary = "Lets the caller end a run";
  let description = [{
    Each loop of the model's graph has one, so that a loop that never ends can be
    interrupted. It also tells such a loop from one that only computes elements.

    ```mlir
    rt.poll
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def RT_CapacityOp : RT_Op<"capacity"> {
  let summary = "The room that an allocated output has along the axis that it extends";
  let description = [{
    ```mlir
    %room = rt.capacity 1
    ```
  }];
  let arguments = (ins RT_Number:$number);
  let results = (outs Index:$capacity);
  let assemblyFormat = "$number attr-dict";
}

def RT_DrawKeyOp : RT_Op<"draw_key"> {
  let summary = "Draws 64 random bits from the system";
  let description = [{
    ```mlir
    %key = rt.draw_key
    ```
  }];
  let results = (outs I64:$key);
  let assemblyFormat = "attr-dict";
}

#endif // NNOPT_DIALECT_RT_RTOPS_TD
