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
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %softmax.x.0 = stablehlo.composite "ferrule.softmax" %x {decomposition = @softmax_07c27fec} : (tensor<2x3xf32>) -> tensor<2x3xf32>
    return %softmax.x.0 : tensor<2x3xf32>
  }
}
