module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %logistic.x.0 = stablehlo.logistic %x : tensor<2x3xf32>
    return %logistic.x.0 : tensor<2x3xf32>
  }
}
