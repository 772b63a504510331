module attributes {ferrule.version = 1} {
  func.func private @windows_13663f4b(%arg0: tensor<2x3xf32>) -> tensor<2x2x2xf32> {
    %slice.arg0.0 = stablehlo.slice %arg0 [0:2, 0:2] : (tensor<2x3xf32>) -> tensor<2x2xf32>
    %reshape.arg0.0 = stablehlo.reshape %slice.arg0.0 : (tensor<2x2xf32>) -> tensor<2x2x1xf32>
    %slice.arg0.1 = stablehlo.slice %arg0 [0:2, 1:3] : (tensor<2x3xf32>) -> tensor<2x2xf32>
    %reshape.arg0.1 = stablehlo.reshape %slice.arg0.1 : (tensor<2x2xf32>) -> tensor<2x2x1xf32>
    %concatenate.arg0.0 = stablehlo.concatenate %reshape.arg0.0, %reshape.arg0.1, dim = 2 : (tensor<2x2x1xf32>, tensor<2x2x1xf32>) -> tensor<2x2x2xf32>
    return %concatenate.arg0.0 : tensor<2x2x2xf32>
  }
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x2x2xf32> {ferrule.name = "result"}
  ) {
    %windows.x.0 = stablehlo.composite "ferrule.windows" %x {composite_attributes = {sizes = [2], steps = [1], dilations = [1], trailing = 0}, decomposition = @windows_13663f4b} : (tensor<2x3xf32>) -> tensor<2x2x2xf32>
    return %windows.x.0 : tensor<2x2x2xf32>
  }
}
