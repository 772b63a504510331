module attributes {ferrule.version = 1} {
  func.func private @softmax_07c27fec(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
    %constant.0xFF800000.f32 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %reduce.arg0.0 = stablehlo.reduce(%arg0 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
    %constant.0xFF800000.2xf32 = stablehlo.constant dense<0xFF800000> : tensor<2xf32>
    %compare.arg0.0 = stablehlo.compare EQ, %reduce.arg0.0, %constant.0xFF800000.2xf32 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
    %constant.0.0.2xf32 = stablehlo.constant dense<0.0> : tensor<2xf32>
    %select.arg0.0 = stablehlo.select %compare.arg0.0, %constant.0.0.2xf32, %reduce.arg0.0 : tensor<2xi1>, tensor<2xf32>
    %broadcast_in_dim.arg0.0 = stablehlo.broadcast_in_dim %select.arg0.0, dims = [0] : (tensor<2xf32>) -> tensor<2x3xf32>
    %subtract.arg0.0 = stablehlo.subtract %arg0, %broadcast_in_dim.arg0.0 : tensor<2x3xf32>
    %exponential.arg0.0 = stablehlo.exponential %subtract.arg0.0 : tensor<2x3xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.arg0.1 = stablehlo.reduce(%exponential.arg0.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
    %compare.arg0.1 = stablehlo.compare EQ, %reduce.arg0.1, %constant.0.0.2xf32 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
    %constant.1.0.2xf32 = stablehlo.constant dense<1.0> : tensor<2xf32>
    %select.arg0.1 = stablehlo.select %compare.arg0.1, %constant.1.0.2xf32, %reduce.arg0.1 : tensor<2xi1>, tensor<2xf32>
    %broadcast_in_dim.arg0.1 = stablehlo.broadcast_in_dim %select.arg0.1, dims = [0] : (tensor<2xf32>) -> tensor<2x3xf32>
    %divide.arg0.0 = stablehlo.divide %exponential.arg0.0, %broadcast_in_dim.arg0.1 : tensor<2x3xf32>
    return %divide.arg0.0 : tensor<2x3xf32>
  }
  func.func private @attention_8d286873(%arg0: tensor<2x3xf32>, %arg1: tensor<3x3xf32>, %arg2: tensor<3x3xf32>) -> tensor<2x3xf32> {
    %dot_general.arg1.0 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x3xf32>, tensor<3x3xf32>) -> tensor<2x3xf32>
    %iota.0 = stablehlo.iota dim = 0 : tensor<2xi64>
    %broadcast_in_dim.0 = stablehlo.broadcast_in_dim %iota.0, dims = [0] : (tensor<2xi64>) -> tensor<2x3xi64>
    %iota.1 = stablehlo.iota dim = 0 : tensor<3xi64>
    %broadcast_in_dim.1 = stablehlo.broadcast_in_dim %iota.1, dims = [1] : (tensor<3xi64>) -> tensor<2x3xi64>
    %compare.0 = stablehlo.compare GE, %broadcast_in_dim.0, %broadcast_in_dim.1 : (tensor<2x3xi64>, tensor<2x3xi64>) -> tensor<2x3xi1>
    %constant.0xFF800000.2x3xf32 = stablehlo.constant dense<0xFF800000> : tensor<2x3xf32>
    %select.arg1.0 = stablehlo.select %compare.0, %dot_general.arg1.0, %constant.0xFF800000.2x3xf32 : tensor<2x3xi1>, tensor<2x3xf32>
    %softmax.arg1.0 = stablehlo.composite "ferrule.softmax" %select.arg1.0 {decomposition = @softmax_07c27fec} : (tensor<2x3xf32>) -> tensor<2x3xf32>
    %dot_general.arg2.0 = stablehlo.dot_general %softmax.arg1.0, %arg2, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x3xf32>, tensor<3x3xf32>) -> tensor<2x3xf32>
    return %dot_general.arg2.0 : tensor<2x3xf32>
  }
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"},
    %w: tensor<3x3xf32> {ferrule.name = "w"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %constant.0.57735026.2x3xf32 = stablehlo.constant dense<0.57735026> : tensor<2x3xf32>
    %multiply_0_57735026.x.0 = stablehlo.multiply %x, %constant.0.57735026.2x3xf32 : tensor<2x3xf32>
    %attention.w.0 = stablehlo.composite "ferrule.attention" %multiply_0_57735026.x.0, %w, %w {composite_attributes = {is_causal = true}, decomposition = @attention_8d286873} : (tensor<2x3xf32>, tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<2x3xf32>
    return %attention.w.0 : tensor<2x3xf32>
  }
}
