module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %log.x.0 = stablehlo.log %x : tensor<2x3xf32>
    return %log.x.0 : tensor<2x3xf32>
  }
}
