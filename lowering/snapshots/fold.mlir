module attributes {ferrule.version = 1} {
  func.func private @fold_102a0f69(%arg0: tensor<2x3xf32>) -> tensor<4xf32> {
    %slice.arg0.0 = stablehlo.slice %arg0 [0:2, 0:1] : (tensor<2x3xf32>) -> tensor<2x1xf32>
    %slice.arg0.1 = stablehlo.slice %arg0 [0:2, 1:2] : (tensor<2x3xf32>) -> tensor<2x1xf32>
    %slice.arg0.2 = stablehlo.slice %arg0 [0:2, 2:3] : (tensor<2x3xf32>) -> tensor<2x1xf32>
    %reshape.arg0.0 = stablehlo.reshape %slice.arg0.2 : (tensor<2x1xf32>) -> tensor<2xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %pad.arg0.0 = stablehlo.pad %reshape.arg0.0, %constant.0.0.f32, low = [2], high = [0], interior = [0] : (tensor<2xf32>, tensor<f32>) -> tensor<4xf32>
    %reshape.arg0.1 = stablehlo.reshape %slice.arg0.1 : (tensor<2x1xf32>) -> tensor<2xf32>
    %pad.arg0.1 = stablehlo.pad %reshape.arg0.1, %constant.0.0.f32, low = [1], high = [1], interior = [0] : (tensor<2xf32>, tensor<f32>) -> tensor<4xf32>
    %add.arg0.0 = stablehlo.add %pad.arg0.0, %pad.arg0.1 : tensor<4xf32>
    %reshape.arg0.2 = stablehlo.reshape %slice.arg0.0 : (tensor<2x1xf32>) -> tensor<2xf32>
    %pad.arg0.2 = stablehlo.pad %reshape.arg0.2, %constant.0.0.f32, low = [0], high = [2], interior = [0] : (tensor<2xf32>, tensor<f32>) -> tensor<4xf32>
    %add.arg0.1 = stablehlo.add %add.arg0.0, %pad.arg0.2 : tensor<4xf32>
    return %add.arg0.1 : tensor<4xf32>
  }
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<4xf32> {ferrule.name = "result"}
  ) {
    %fold.x.0 = stablehlo.composite "ferrule.fold" %x {composite_attributes = {lengths = [4], steps = [1], dilations = [1], trailing = 0}, decomposition = @fold_102a0f69} : (tensor<2x3xf32>) -> tensor<4xf32>
    return %fold.x.0 : tensor<4xf32>
  }
}
