module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %negate.x.0 = stablehlo.negate %x : tensor<2x3xf32>
    return %negate.x.0 : tensor<2x3xf32>
  }
}
