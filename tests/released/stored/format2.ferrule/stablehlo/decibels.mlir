module attributes {ferrule.version = 1} {
  func.func private @log10_96c17a16(%arg0: tensor<80xf32>) -> tensor<80xf32> {
    %log.arg0.0 = stablehlo.log %arg0 : tensor<80xf32>
    %constant.2.3025851.80xf32 = stablehlo.constant dense<2.3025851> : tensor<80xf32>
    %divide_2_3025851.arg0.0 = stablehlo.divide %log.arg0.0, %constant.2.3025851.80xf32 : tensor<80xf32>
    %round_nearest_even.arg0.0 = stablehlo.round_nearest_even %divide_2_3025851.arg0.0 : tensor<80xf32>
    %constant.-36.0.80xf32 = stablehlo.constant dense<-36.0> : tensor<80xf32>
    %maximum_-36.arg0.0 = stablehlo.maximum %round_nearest_even.arg0.0, %constant.-36.0.80xf32 : tensor<80xf32>
    %constant.36.0.80xf32 = stablehlo.constant dense<36.0> : tensor<80xf32>
    %minimum_36.arg0.0 = stablehlo.minimum %maximum_-36.arg0.0, %constant.36.0.80xf32 : tensor<80xf32>
    %constant.10.0.80xf32 = stablehlo.constant dense<10.0> : tensor<80xf32>
    %power_10.arg0.0 = stablehlo.power %constant.10.0.80xf32, %minimum_36.arg0.0 : tensor<80xf32>
    %divide.arg0.0 = stablehlo.divide %arg0, %power_10.arg0.0 : tensor<80xf32>
    %log.arg0.1 = stablehlo.log %divide.arg0.0 : tensor<80xf32>
    %divide_2_3025851.arg0.1 = stablehlo.divide %log.arg0.1, %constant.2.3025851.80xf32 : tensor<80xf32>
    %add.arg0.0 = stablehlo.add %minimum_36.arg0.0, %divide_2_3025851.arg0.1 : tensor<80xf32>
    return %add.arg0.0 : tensor<80xf32>
  }
  func.func @main(
    %weights.layers.0.b: tensor<4xf32> {ferrule.name = "weights.layers.0.b"},
    %weights.layers.0.w: tensor<4x4xf32> {ferrule.name = "weights.layers.0.w"},
    %weights.layers.1.b: tensor<4xf32> {ferrule.name = "weights.layers.1.b"},
    %weights.layers.1.w: tensor<4x4xf32> {ferrule.name = "weights.layers.1.w"},
    %state.calls: tensor<i64> {ferrule.name = "state.calls"},
    %state.total: tensor<4xf32> {ferrule.name = "state.total"},
    %x: tensor<80xf32> {ferrule.name = "x"},
    %constant_b014ae90: tensor<80xf32> {ferrule.constant = "sha256:b014ae90402752eead8b9ac4e3c0b7f5ada16476ed9c3e6875bbb2d7c0803b1e"}
  ) -> (
    tensor<i64> {ferrule.name = "result.0.calls"},
    tensor<4xf32> {ferrule.name = "result.0.total"},
    tensor<80xf32> {ferrule.name = "result.1.level"},
    tensor<f32> {ferrule.name = "result.1.peak"}
  ) {
    %multiply.x.0 = stablehlo.multiply %x, %x : tensor<80xf32>
    %add.x.0 = stablehlo.add %multiply.x.0, %constant_b014ae90 : tensor<80xf32>
    %log10.x.0 = stablehlo.composite "ferrule.log10" %add.x.0 {decomposition = @log10_96c17a16} : (tensor<80xf32>) -> tensor<80xf32>
    %constant.10.0.80xf32 = stablehlo.constant dense<10.0> : tensor<80xf32>
    %multiply_10.x.0 = stablehlo.multiply %constant.10.0.80xf32, %log10.x.0 : tensor<80xf32>
    %abs.x.0 = stablehlo.abs %x : tensor<80xf32>
    %constant.0xFF800000.f32 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %reduce.x.0 = stablehlo.reduce(%abs.x.0 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [0] : (tensor<80xf32>, tensor<f32>) -> tensor<f32>
    return %state.calls, %state.total, %multiply_10.x.0, %reduce.x.0 : tensor<i64>, tensor<4xf32>, tensor<80xf32>, tensor<f32>
  }
}
