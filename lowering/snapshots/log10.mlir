module attributes {ferrule.version = 1} {
  func.func private @log10_07c27fec(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
    %log.arg0.0 = stablehlo.log %arg0 : tensor<2x3xf32>
    %constant.2.3025851.2x3xf32 = stablehlo.constant dense<2.3025851> : tensor<2x3xf32>
    %divide_2_3025851.arg0.0 = stablehlo.divide %log.arg0.0, %constant.2.3025851.2x3xf32 : tensor<2x3xf32>
    %round_nearest_even.arg0.0 = stablehlo.round_nearest_even %divide_2_3025851.arg0.0 : tensor<2x3xf32>
    %constant.-36.0.2x3xf32 = stablehlo.constant dense<-36.0> : tensor<2x3xf32>
    %maximum_-36.arg0.0 = stablehlo.maximum %round_nearest_even.arg0.0, %constant.-36.0.2x3xf32 : tensor<2x3xf32>
    %constant.36.0.2x3xf32 = stablehlo.constant dense<36.0> : tensor<2x3xf32>
    %minimum_36.arg0.0 = stablehlo.minimum %maximum_-36.arg0.0, %constant.36.0.2x3xf32 : tensor<2x3xf32>
    %constant.10.0.2x3xf32 = stablehlo.constant dense<10.0> : tensor<2x3xf32>
    %power_10.arg0.0 = stablehlo.power %constant.10.0.2x3xf32, %minimum_36.arg0.0 : tensor<2x3xf32>
    %divide.arg0.0 = stablehlo.divide %arg0, %power_10.arg0.0 : tensor<2x3xf32>
    %log.arg0.1 = stablehlo.log %divide.arg0.0 : tensor<2x3xf32>
    %divide_2_3025851.arg0.1 = stablehlo.divide %log.arg0.1, %constant.2.3025851.2x3xf32 : tensor<2x3xf32>
    %add.arg0.0 = stablehlo.add %minimum_36.arg0.0, %divide_2_3025851.arg0.1 : tensor<2x3xf32>
    return %add.arg0.0 : tensor<2x3xf32>
  }
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %log10.x.0 = stablehlo.composite "ferrule.log10" %x {decomposition = @log10_07c27fec} : (tensor<2x3xf32>) -> tensor<2x3xf32>
    return %log10.x.0 : tensor<2x3xf32>
  }
}
