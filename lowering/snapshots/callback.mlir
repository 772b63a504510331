module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %custom_call.x.0 = stablehlo.custom_call @"sort"(%x) {ferrule.kind = "callback", ferrule.source = "sha256:6fe2d46dfac0c37e92eacc4f1253007316a66d4df0a6d7dffc616aad2ac4d11c"} : (tensor<2x3xf32>) -> (tensor<2x3xf32>)
    return %custom_call.x.0 : tensor<2x3xf32>
  }
}
