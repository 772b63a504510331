module attributes {ferrule.version = 1} {
  func.func private @scale_3ab3ba8c(%arg0: tensor<2x3xf32>, %arg1: tensor<2x3xf32>) -> tensor<2x3xf32> {
    %constant.0.0.2x3xf32 = stablehlo.constant dense<0.0> : tensor<2x3xf32>
    %compare.arg0.0 = stablehlo.compare EQ, %arg0, %constant.0.0.2x3xf32 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %compare.arg1.0 = stablehlo.compare EQ, %arg1, %constant.0.0.2x3xf32 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %or.arg1.0 = stablehlo.or %compare.arg0.0, %compare.arg1.0 : tensor<2x3xi1>
    %multiply.arg1.0 = stablehlo.multiply %arg0, %arg1 : tensor<2x3xf32>
    %select.arg1.0 = stablehlo.select %or.arg1.0, %constant.0.0.2x3xf32, %multiply.arg1.0 : tensor<2x3xi1>, tensor<2x3xf32>
    return %select.arg1.0 : tensor<2x3xf32>
  }
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"},
    %t: tensor<2x3xf32> {ferrule.name = "t"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %exponential.x.0 = stablehlo.exponential %x : tensor<2x3xf32>
    %scale.x.0 = stablehlo.composite "ferrule.scale" %t, %exponential.x.0 {decomposition = @scale_3ab3ba8c} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
    return %scale.x.0 : tensor<2x3xf32>
  }
}
