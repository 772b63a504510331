module attributes {ferrule.version = 1} {
  func.func @main(
    %a: tensor<2x3xf32> {ferrule.name = "a"}
  ) -> (
    tensor<6xf32> {ferrule.name = "result"}
  ) {
    %reshape.a.0 = stablehlo.reshape %a : (tensor<2x3xf32>) -> tensor<6xf32>
    return %reshape.a.0 : tensor<6xf32>
  }
}
