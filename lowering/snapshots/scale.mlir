module {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"},
    %t: tensor<2x3xf32> {ferrule.name = "t"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %exponential.x.0 = stablehlo.exponential %x : tensor<2x3xf32>
    %constant.0.0.2x3xf32 = stablehlo.constant dense<0.0> : tensor<2x3xf32>
    %compare.t.0 = stablehlo.compare EQ, %t, %constant.0.0.2x3xf32 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %compare.x.0 = stablehlo.compare EQ, %exponential.x.0, %constant.0.0.2x3xf32 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %or.x.0 = stablehlo.or %compare.t.0, %compare.x.0 : tensor<2x3xi1>
    %multiply.x.0 = stablehlo.multiply %t, %exponential.x.0 : tensor<2x3xf32>
    %select.x.0 = stablehlo.select %or.x.0, %constant.0.0.2x3xf32, %multiply.x.0 : tensor<2x3xi1>, tensor<2x3xf32>
    return %select.x.0 : tensor<2x3xf32>
  }
}
