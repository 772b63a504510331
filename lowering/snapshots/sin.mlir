module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %sine.x.0 = stablehlo.sine %x : tensor<2x3xf32>
    return %sine.x.0 : tensor<2x3xf32>
  }
}
