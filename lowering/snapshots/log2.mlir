module {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %log.x.0 = stablehlo.log %x : tensor<2x3xf32>
    %constant.0.6931472.2x3xf32 = stablehlo.constant dense<0.6931472> : tensor<2x3xf32>
    %divide_0_6931472.x.0 = stablehlo.divide %log.x.0, %constant.0.6931472.2x3xf32 : tensor<2x3xf32>
    return %divide_0_6931472.x.0 : tensor<2x3xf32>
  }
}
