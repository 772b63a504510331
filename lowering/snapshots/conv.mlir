module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<1x5x2xf32> {ferrule.name = "x"},
    %w: tensor<3x2x4xf32> {ferrule.name = "w"}
  ) -> (
    tensor<1x3x4xf32> {ferrule.name = "result"}
  ) {
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %pad.x.0 = stablehlo.pad %x, %constant.0.0.f32, low = [0, 1, 0], high = [0, 1, 0], interior = [0, 0, 0] : (tensor<1x5x2xf32>, tensor<f32>) -> tensor<1x7x2xf32>
    %convolution.w.0 = stablehlo.convolution(%pad.x.0, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]} : (tensor<1x7x2xf32>, tensor<3x2x4xf32>) -> tensor<1x3x4xf32>
    return %convolution.w.0 : tensor<1x3x4xf32>
  }
}
