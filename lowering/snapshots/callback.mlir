module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %custom_call.x.0 = stablehlo.custom_call @"sort"(%x) {ferrule.kind = "callback"} : (tensor<2x3xf32>) -> (tensor<2x3xf32>)
    return %custom_call.x.0 : tensor<2x3xf32>
  }
}
