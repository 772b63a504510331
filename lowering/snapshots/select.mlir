module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %constant.0.0.2x3xf32 = stablehlo.constant dense<0.0> : tensor<2x3xf32>
    %compare.x.0 = stablehlo.compare GT, %x, %constant.0.0.2x3xf32 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %select.x.0 = stablehlo.select %compare.x.0, %x, %constant.0.0.2x3xf32 : tensor<2x3xi1>, tensor<2x3xf32>
    return %select.x.0 : tensor<2x3xf32>
  }
}
