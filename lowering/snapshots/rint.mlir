module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %round_nearest_even.x.0 = stablehlo.round_nearest_even %x : tensor<2x3xf32>
    return %round_nearest_even.x.0 : tensor<2x3xf32>
  }
}
