module {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %sign.x.0 = stablehlo.sign %x : tensor<2x3xf32>
    return %sign.x.0 : tensor<2x3xf32>
  }
}
