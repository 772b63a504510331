module attributes {ferrule.version = 1} {
  func.func @main(
    %w: tensor<3x3xf32> {ferrule.name = "w"},
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<5x3xf32> {ferrule.name = "result"}
  ) {
    %concatenate.x.0 = stablehlo.concatenate %w, %x, dim = 0 : (tensor<3x3xf32>, tensor<2x3xf32>) -> tensor<5x3xf32>
    return %concatenate.x.0 : tensor<5x3xf32>
  }
}
