module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %exponential_minus_one.x.0 = stablehlo.exponential_minus_one %x : tensor<2x3xf32>
    return %exponential_minus_one.x.0 : tensor<2x3xf32>
  }
}
