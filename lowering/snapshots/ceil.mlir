module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %ceil.x.0 = stablehlo.ceil %x : tensor<2x3xf32>
    return %ceil.x.0 : tensor<2x3xf32>
  }
}
