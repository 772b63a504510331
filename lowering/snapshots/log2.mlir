module attributes {ferrule.version = 1} {
  func.func private @log2_07c27fec(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
    %log.arg0.0 = stablehlo.log %arg0 : tensor<2x3xf32>
    %constant.0.6931472.2x3xf32 = stablehlo.constant dense<0.6931472> : tensor<2x3xf32>
    %divide_0_6931472.arg0.0 = stablehlo.divide %log.arg0.0, %constant.0.6931472.2x3xf32 : tensor<2x3xf32>
    %round_nearest_even.arg0.0 = stablehlo.round_nearest_even %divide_0_6931472.arg0.0 : tensor<2x3xf32>
    %constant.-125.0.2x3xf32 = stablehlo.constant dense<-125.0> : tensor<2x3xf32>
    %maximum_-125.arg0.0 = stablehlo.maximum %round_nearest_even.arg0.0, %constant.-125.0.2x3xf32 : tensor<2x3xf32>
    %constant.125.0.2x3xf32 = stablehlo.constant dense<125.0> : tensor<2x3xf32>
    %minimum_125.arg0.0 = stablehlo.minimum %maximum_-125.arg0.0, %constant.125.0.2x3xf32 : tensor<2x3xf32>
    %constant.2.0.2x3xf32 = stablehlo.constant dense<2.0> : tensor<2x3xf32>
    %power_2.arg0.0 = stablehlo.power %constant.2.0.2x3xf32, %minimum_125.arg0.0 : tensor<2x3xf32>
    %divide.arg0.0 = stablehlo.divide %arg0, %power_2.arg0.0 : tensor<2x3xf32>
    %log.arg0.1 = stablehlo.log %divide.arg0.0 : tensor<2x3xf32>
    %divide_0_6931472.arg0.1 = stablehlo.divide %log.arg0.1, %constant.0.6931472.2x3xf32 : tensor<2x3xf32>
    %add.arg0.0 = stablehlo.add %minimum_125.arg0.0, %divide_0_6931472.arg0.1 : tensor<2x3xf32>
    return %add.arg0.0 : tensor<2x3xf32>
  }
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %log2.x.0 = stablehlo.composite "ferrule.log2" %x {decomposition = @log2_07c27fec} : (tensor<2x3xf32>) -> tensor<2x3xf32>
    return %log2.x.0 : tensor<2x3xf32>
  }
}
