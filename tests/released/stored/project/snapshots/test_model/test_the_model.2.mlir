module {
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
    %log.x.0 = stablehlo.log %add.x.0 : tensor<80xf32>
    %constant.2.3025851.80xf32 = stablehlo.constant dense<2.3025851> : tensor<80xf32>
    %divide_2_3025851.x.0 = stablehlo.divide %log.x.0, %constant.2.3025851.80xf32 : tensor<80xf32>
    %constant.10.0.80xf32 = stablehlo.constant dense<10.0> : tensor<80xf32>
    %multiply_10.x.0 = stablehlo.multiply %constant.10.0.80xf32, %divide_2_3025851.x.0 : tensor<80xf32>
    %abs.x.0 = stablehlo.abs %x : tensor<80xf32>
    %constant.0xFF800000.f32 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %reduce.x.0 = stablehlo.reduce(%abs.x.0 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [0] : (tensor<80xf32>, tensor<f32>) -> tensor<f32>
    return %state.calls, %state.total, %multiply_10.x.0, %reduce.x.0 : tensor<i64>, tensor<4xf32>, tensor<80xf32>, tensor<f32>
  }
}
