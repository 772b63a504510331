module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %sqrt.x.0 = stablehlo.sqrt %x : tensor<2x3xf32>
    return %sqrt.x.0 : tensor<2x3xf32>
  }
}
