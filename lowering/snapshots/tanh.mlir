module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %tanh.x.0 = stablehlo.tanh %x : tensor<2x3xf32>
    return %tanh.x.0 : tensor<2x3xf32>
  }
}
