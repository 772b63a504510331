module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %cosine.x.0 = stablehlo.cosine %x : tensor<2x3xf32>
    return %cosine.x.0 : tensor<2x3xf32>
  }
}
