module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %abs.x.0 = stablehlo.abs %x : tensor<2x3xf32>
    return %abs.x.0 : tensor<2x3xf32>
  }
}
