module attributes {ferrule.version = 1} {
  func.func private @scaled_product_d399535b(%arg0: tensor<1x4xf32>, %arg1: tensor<1x1xf32>, %arg2: tensor<2x4xi4>, %arg3: tensor<2x2xf32>) -> tensor<1x2xf32> {
    %broadcast_in_dim.arg1.0 = stablehlo.broadcast_in_dim %arg1, dims = [0, 2] : (tensor<1x1xf32>) -> tensor<1x1x1x4xf32>
    %reshape.arg0.0 = stablehlo.reshape %arg0 : (tensor<1x4xf32>) -> tensor<1x1x1x4xf32>
    %multiply.arg1.0 = stablehlo.multiply %reshape.arg0.0, %broadcast_in_dim.arg1.0 : tensor<1x1x1x4xf32>
    %reshape.arg1.0 = stablehlo.reshape %multiply.arg1.0 : (tensor<1x1x1x4xf32>) -> tensor<1x4xf32>
    %convert.arg2.0 = stablehlo.convert %arg2 : (tensor<2x4xi4>) -> tensor<2x4xf32>
    %broadcast_in_dim.arg3.0 = stablehlo.broadcast_in_dim %arg3, dims = [0, 2] : (tensor<2x2xf32>) -> tensor<2x1x2x2xf32>
    %reshape.arg2.0 = stablehlo.reshape %convert.arg2.0 : (tensor<2x4xf32>) -> tensor<2x1x2x2xf32>
    %multiply.arg3.0 = stablehlo.multiply %reshape.arg2.0, %broadcast_in_dim.arg3.0 : tensor<2x1x2x2xf32>
    %reshape.arg3.0 = stablehlo.reshape %multiply.arg3.0 : (tensor<2x1x2x2xf32>) -> tensor<2x4xf32>
    %dot_general.arg3.0 = stablehlo.dot_general %reshape.arg1.0, %reshape.arg3.0, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<1x4xf32>, tensor<2x4xf32>) -> tensor<1x2xf32>
    return %dot_general.arg3.0 : tensor<1x2xf32>
  }
  func.func @main(
    %x: tensor<1x4xf32> {ferrule.name = "x"},
    %w: tensor<2x4xi4> {ferrule.name = "w"},
    %s: tensor<2x2xui8> {ferrule.name = "s"}
  ) -> (
    tensor<1x2xf32> {ferrule.name = "result"}
  ) {
    %bitcast_convert.s.0 = stablehlo.bitcast_convert %s : (tensor<2x2xui8>) -> tensor<2x2xf8E8M0FNU>
    %convert.s.0 = stablehlo.convert %bitcast_convert.s.0 : (tensor<2x2xf8E8M0FNU>) -> tensor<2x2xf32>
    %constant.1.0.1x1xf32 = stablehlo.constant dense<1.0> : tensor<1x1xf32>
    %scaled_product.s.0 = stablehlo.composite "ferrule.scaled_product" %x, %constant.1.0.1x1xf32, %w, %convert.s.0 {composite_attributes = {contracting = [[1], [1]], batching = [[], []]}, decomposition = @scaled_product_d399535b} : (tensor<1x4xf32>, tensor<1x1xf32>, tensor<2x4xi4>, tensor<2x2xf32>) -> tensor<1x2xf32>
    return %scaled_product.s.0 : tensor<1x2xf32>
  }
}
