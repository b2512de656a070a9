//===- Camera.td - A dialect that joins layout assignment -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_EXAMPLES_COMPILER_CAMERA_TD
#define NNOPT_EXAMPLES_COMPILER_CAMERA_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "nnopt/Dialect/NN/NNInterfaces.td"

def Camera_Dialect : Dialect {
  let name = "camera";
  let cppNamespace = "::camera";
  let summary = "Operations on images";
}

def Camera_MirrorOp : Op<Camera_Dialect, "mirror", [
    Pure, AllTypesMatch<["input", "output"]>,
    DeclareOpInterfaceMethods<LayoutSensitiveOpInterface>]> {
  let summary = "Swaps left and right";
  let description = [{
    The images are NCHW, or NHWC if they are marked `channels_last`.

    ```mlir
    %1 = camera.mirror channels_last %0 : tensor<1x480x640x3xf32>
    ```
  }];
  let arguments = (ins 4DTensorOf<[F32]>:$input, UnitAttr:$channels_last);
  let results = (outs 4DTensorOf<[F32]>:$output);
  let assemblyFormat = [{
    (`channels_last` $channels_last^)? $input attr-dict `:` type($input)
  }];
}

#endif // NNOPT_EXAMPLES_COMPILER_CAMERA_TD
