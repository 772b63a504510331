module attributes {ferrule.version = 1} {
  func.func @main(
    %m: tensor<2x3xf32> {ferrule.name = "m"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %reverse.m.0 = stablehlo.reverse %m, dims = [0, 1] : tensor<2x3xf32>
    return %reverse.m.0 : tensor<2x3xf32>
  }
}
