module attributes {ferrule.version = 1} {
  func.func @main(
    %a: tensor<2x3xf32> {ferrule.name = "a"}
  ) -> (
    tensor<3x2xf32> {ferrule.name = "result"}
  ) {
    %transpose.a.0 = stablehlo.transpose %a, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
    return %transpose.a.0 : tensor<3x2xf32>
  }
}
