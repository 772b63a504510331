module attributes {ferrule.version = 1} {
  func.func @main(
    %layers.0: tensor<4x4xf32> {ferrule.name = "layers.0"},
    %layers.1: tensor<4x4xf32> {ferrule.name = "layers.1"},
    %x: tensor<3x4xf32> {ferrule.name = "x"}
  ) -> (
    tensor<f32> {ferrule.name = "result"}
  ) {
    %dot_general.layers.0.0 = stablehlo.dot_general %x, %layers.0, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<3x4xf32>, tensor<4x4xf32>) -> tensor<3x4xf32>
    %constant.8.0.3x4xf32 = stablehlo.constant dense<8.0> : tensor<3x4xf32>
    %divide_8.layers.0.0 = stablehlo.divide %dot_general.layers.0.0, %constant.8.0.3x4xf32 : tensor<3x4xf32>
    %tanh.layers.0.0 = stablehlo.tanh %divide_8.layers.0.0 : tensor<3x4xf32>
    %add.x.0 = stablehlo.add %x, %tanh.layers.0.0 : tensor<3x4xf32>
    %dot_general.layers.1.0 = stablehlo.dot_general %add.x.0, %layers.1, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<3x4xf32>, tensor<4x4xf32>) -> tensor<3x4xf32>
    %divide_8.layers.1.0 = stablehlo.divide %dot_general.layers.1.0, %constant.8.0.3x4xf32 : tensor<3x4xf32>
    %tanh.layers.1.0 = stablehlo.tanh %divide_8.layers.1.0 : tensor<3x4xf32>
    %add.layers.1.0 = stablehlo.add %add.x.0, %tanh.layers.1.0 : tensor<3x4xf32>
    %multiply.layers.1.0 = stablehlo.multiply %add.layers.1.0, %add.layers.1.0 : tensor<3x4xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.layers.1.0 = stablehlo.reduce(%multiply.layers.1.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0, 1] : (tensor<3x4xf32>, tensor<f32>) -> tensor<f32>
    %constant.12.0.f32 = stablehlo.constant dense<12.0> : tensor<f32>
    %divide_12.layers.1.0 = stablehlo.divide %reduce.layers.1.0, %constant.12.0.f32 : tensor<f32>
    %constant.2.0.f32 = stablehlo.constant dense<2.0> : tensor<f32>
    %divide_2.layers.1.0 = stablehlo.divide %divide_12.layers.1.0, %constant.2.0.f32 : tensor<f32>
    return %divide_2.layers.1.0 : tensor<f32>
  }
}
