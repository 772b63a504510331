module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"},
    %constant_8e59ca34: tensor<65xf32> {ferrule.constant = "sha256:8e59ca3406387ced2ed466a61dc15b125d94fda02d9fce94a890c38b87335dc2"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result.0"},
    tensor<65xf32> {ferrule.name = "result.1"}
  ) {
    %constant.8a5c1796.3xf32 = stablehlo.constant dense<[1.0, 0.1, 0x7F800000]> : tensor<3xf32>
    %broadcast_in_dim.0 = stablehlo.broadcast_in_dim %constant.8a5c1796.3xf32, dims = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
    %add.x.0 = stablehlo.add %x, %broadcast_in_dim.0 : tensor<2x3xf32>
    %slice.x.0 = stablehlo.slice %x [0:1, 0:1] : (tensor<2x3xf32>) -> tensor<1x1xf32>
    %reshape.x.0 = stablehlo.reshape %slice.x.0 : (tensor<1x1xf32>) -> tensor<f32>
    %broadcast_in_dim.x.0 = stablehlo.broadcast_in_dim %reshape.x.0, dims = [] : (tensor<f32>) -> tensor<65xf32>
    %multiply.x.0 = stablehlo.multiply %broadcast_in_dim.x.0, %constant_8e59ca34 : tensor<65xf32>
    return %add.x.0, %multiply.x.0 : tensor<2x3xf32>, tensor<65xf32>
  }
}
