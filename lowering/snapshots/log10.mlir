module {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %log.x.0 = stablehlo.log %x : tensor<2x3xf32>
    %constant.2.3025851.2x3xf32 = stablehlo.constant dense<2.3025851> : tensor<2x3xf32>
    %divide_2_3025851.x.0 = stablehlo.divide %log.x.0, %constant.2.3025851.2x3xf32 : tensor<2x3xf32>
    return %divide_2_3025851.x.0 : tensor<2x3xf32>
  }
}
