module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"},
    %w: tensor<3x3xf32> {ferrule.name = "w"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %dot_general.w.0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x3xf32>, tensor<3x3xf32>) -> tensor<2x3xf32>
    return %dot_general.w.0 : tensor<2x3xf32>
  }
}
