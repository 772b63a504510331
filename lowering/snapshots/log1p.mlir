module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %log_plus_one.x.0 = stablehlo.log_plus_one %x : tensor<2x3xf32>
    return %log_plus_one.x.0 : tensor<2x3xf32>
  }
}
