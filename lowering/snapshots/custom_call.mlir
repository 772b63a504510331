module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %custom_call.x.0 = stablehlo.custom_call @"idle"(%x) {ferrule.kind = "c", ferrule.source = "sha256:07492288cc69b7b9d349f7b9b6b340c2c0e19ff90c047bfa035ff52106b2ab94"} : (tensor<2x3xf32>) -> (tensor<2x3xf32>)
    return %custom_call.x.0 : tensor<2x3xf32>
  }
}
