module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result.0"}
  ) {
    %reverse.x.0 = stablehlo.reverse %x, dims = [0, 1] : tensor<2x3xf32>
    return %reverse.x.0 : tensor<2x3xf32>
  }
}
