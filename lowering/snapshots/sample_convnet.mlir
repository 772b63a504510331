module attributes {ferrule.version = 1, ferrule.checks = [
  {error = "IndexingError", message = "sparse_cross_entropy: a label is not one of 10 classes"}
]} {
  func.func private @windows_034b3942(%arg0: tensor<2x8x8x8xf32>) -> tensor<2x4x4x2x2x8xf32> {
    %slice.arg0.0 = stablehlo.slice %arg0 [0:2, 0:7:2, 0:7:2, 0:8] : (tensor<2x8x8x8xf32>) -> tensor<2x4x4x8xf32>
    %reshape.arg0.0 = stablehlo.reshape %slice.arg0.0 : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %slice.arg0.1 = stablehlo.slice %arg0 [0:2, 0:7:2, 1:8:2, 0:8] : (tensor<2x8x8x8xf32>) -> tensor<2x4x4x8xf32>
    %reshape.arg0.1 = stablehlo.reshape %slice.arg0.1 : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %slice.arg0.2 = stablehlo.slice %arg0 [0:2, 1:8:2, 0:7:2, 0:8] : (tensor<2x8x8x8xf32>) -> tensor<2x4x4x8xf32>
    %reshape.arg0.2 = stablehlo.reshape %slice.arg0.2 : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %slice.arg0.3 = stablehlo.slice %arg0 [0:2, 1:8:2, 1:8:2, 0:8] : (tensor<2x8x8x8xf32>) -> tensor<2x4x4x8xf32>
    %reshape.arg0.3 = stablehlo.reshape %slice.arg0.3 : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %concatenate.arg0.0 = stablehlo.concatenate %reshape.arg0.0, %reshape.arg0.1, %reshape.arg0.2, %reshape.arg0.3, dim = 3 : (tensor<2x4x4x1x8xf32>, tensor<2x4x4x1x8xf32>, tensor<2x4x4x1x8xf32>, tensor<2x4x4x1x8xf32>) -> tensor<2x4x4x4x8xf32>
    %reshape.arg0.4 = stablehlo.reshape %concatenate.arg0.0 : (tensor<2x4x4x4x8xf32>) -> tensor<2x4x4x2x2x8xf32>
    return %reshape.arg0.4 : tensor<2x4x4x2x2x8xf32>
  }
  func.func private @windows_e6c6d43f(%arg0: tensor<2x4x4x16xf32>) -> tensor<2x2x2x2x2x16xf32> {
    %slice.arg0.0 = stablehlo.slice %arg0 [0:2, 0:3:2, 0:3:2, 0:16] : (tensor<2x4x4x16xf32>) -> tensor<2x2x2x16xf32>
    %reshape.arg0.0 = stablehlo.reshape %slice.arg0.0 : (tensor<2x2x2x16xf32>) -> tensor<2x2x2x1x16xf32>
    %slice.arg0.1 = stablehlo.slice %arg0 [0:2, 0:3:2, 1:4:2, 0:16] : (tensor<2x4x4x16xf32>) -> tensor<2x2x2x16xf32>
    %reshape.arg0.1 = stablehlo.reshape %slice.arg0.1 : (tensor<2x2x2x16xf32>) -> tensor<2x2x2x1x16xf32>
    %slice.arg0.2 = stablehlo.slice %arg0 [0:2, 1:4:2, 0:3:2, 0:16] : (tensor<2x4x4x16xf32>) -> tensor<2x2x2x16xf32>
    %reshape.arg0.2 = stablehlo.reshape %slice.arg0.2 : (tensor<2x2x2x16xf32>) -> tensor<2x2x2x1x16xf32>
    %slice.arg0.3 = stablehlo.slice %arg0 [0:2, 1:4:2, 1:4:2, 0:16] : (tensor<2x4x4x16xf32>) -> tensor<2x2x2x16xf32>
    %reshape.arg0.3 = stablehlo.reshape %slice.arg0.3 : (tensor<2x2x2x16xf32>) -> tensor<2x2x2x1x16xf32>
    %concatenate.arg0.0 = stablehlo.concatenate %reshape.arg0.0, %reshape.arg0.1, %reshape.arg0.2, %reshape.arg0.3, dim = 3 : (tensor<2x2x2x1x16xf32>, tensor<2x2x2x1x16xf32>, tensor<2x2x2x1x16xf32>, tensor<2x2x2x1x16xf32>) -> tensor<2x2x2x4x16xf32>
    %reshape.arg0.4 = stablehlo.reshape %concatenate.arg0.0 : (tensor<2x2x2x4x16xf32>) -> tensor<2x2x2x2x2x16xf32>
    return %reshape.arg0.4 : tensor<2x2x2x2x2x16xf32>
  }
  func.func private @softmax_2c485d6d(%arg0: tensor<2x10xf32>) -> tensor<2x10xf32> {
    %constant.0xFF800000.f32 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %reduce.arg0.0 = stablehlo.reduce(%arg0 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [1] : (tensor<2x10xf32>, tensor<f32>) -> tensor<2xf32>
    %constant.0xFF800000.2xf32 = stablehlo.constant dense<0xFF800000> : tensor<2xf32>
    %compare.arg0.0 = stablehlo.compare EQ, %reduce.arg0.0, %constant.0xFF800000.2xf32 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
    %constant.0.0.2xf32 = stablehlo.constant dense<0.0> : tensor<2xf32>
    %select.arg0.0 = stablehlo.select %compare.arg0.0, %constant.0.0.2xf32, %reduce.arg0.0 : tensor<2xi1>, tensor<2xf32>
    %broadcast_in_dim.arg0.0 = stablehlo.broadcast_in_dim %select.arg0.0, dims = [0] : (tensor<2xf32>) -> tensor<2x10xf32>
    %subtract.arg0.0 = stablehlo.subtract %arg0, %broadcast_in_dim.arg0.0 : tensor<2x10xf32>
    %exponential.arg0.0 = stablehlo.exponential %subtract.arg0.0 : tensor<2x10xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.arg0.1 = stablehlo.reduce(%exponential.arg0.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<2x10xf32>, tensor<f32>) -> tensor<2xf32>
    %compare.arg0.1 = stablehlo.compare EQ, %reduce.arg0.1, %constant.0.0.2xf32 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
    %constant.1.0.2xf32 = stablehlo.constant dense<1.0> : tensor<2xf32>
    %select.arg0.1 = stablehlo.select %compare.arg0.1, %constant.1.0.2xf32, %reduce.arg0.1 : tensor<2xi1>, tensor<2xf32>
    %broadcast_in_dim.arg0.1 = stablehlo.broadcast_in_dim %select.arg0.1, dims = [0] : (tensor<2xf32>) -> tensor<2x10xf32>
    %divide.arg0.0 = stablehlo.divide %exponential.arg0.0, %broadcast_in_dim.arg0.1 : tensor<2x10xf32>
    return %divide.arg0.0 : tensor<2x10xf32>
  }
  func.func private @fold_f45b7579(%arg0: tensor<2x2x2x2x2x16xf32>) -> tensor<2x4x4x16xf32> {
    %reshape.arg0.0 = stablehlo.reshape %arg0 : (tensor<2x2x2x2x2x16xf32>) -> tensor<2x2x2x4x16xf32>
    %slice.arg0.0 = stablehlo.slice %reshape.arg0.0 [0:2, 0:2, 0:2, 0:1, 0:16] : (tensor<2x2x2x4x16xf32>) -> tensor<2x2x2x1x16xf32>
    %slice.arg0.1 = stablehlo.slice %reshape.arg0.0 [0:2, 0:2, 0:2, 1:2, 0:16] : (tensor<2x2x2x4x16xf32>) -> tensor<2x2x2x1x16xf32>
    %slice.arg0.2 = stablehlo.slice %reshape.arg0.0 [0:2, 0:2, 0:2, 2:3, 0:16] : (tensor<2x2x2x4x16xf32>) -> tensor<2x2x2x1x16xf32>
    %slice.arg0.3 = stablehlo.slice %reshape.arg0.0 [0:2, 0:2, 0:2, 3:4, 0:16] : (tensor<2x2x2x4x16xf32>) -> tensor<2x2x2x1x16xf32>
    %reshape.arg0.1 = stablehlo.reshape %slice.arg0.3 : (tensor<2x2x2x1x16xf32>) -> tensor<2x2x2x16xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %pad.arg0.0 = stablehlo.pad %reshape.arg0.1, %constant.0.0.f32, low = [0, 1, 1, 0], high = [0, 0, 0, 0], interior = [0, 1, 1, 0] : (tensor<2x2x2x16xf32>, tensor<f32>) -> tensor<2x4x4x16xf32>
    %reshape.arg0.2 = stablehlo.reshape %slice.arg0.2 : (tensor<2x2x2x1x16xf32>) -> tensor<2x2x2x16xf32>
    %pad.arg0.1 = stablehlo.pad %reshape.arg0.2, %constant.0.0.f32, low = [0, 1, 0, 0], high = [0, 0, 1, 0], interior = [0, 1, 1, 0] : (tensor<2x2x2x16xf32>, tensor<f32>) -> tensor<2x4x4x16xf32>
    %add.arg0.0 = stablehlo.add %pad.arg0.0, %pad.arg0.1 : tensor<2x4x4x16xf32>
    %reshape.arg0.3 = stablehlo.reshape %slice.arg0.1 : (tensor<2x2x2x1x16xf32>) -> tensor<2x2x2x16xf32>
    %pad.arg0.2 = stablehlo.pad %reshape.arg0.3, %constant.0.0.f32, low = [0, 0, 1, 0], high = [0, 1, 0, 0], interior = [0, 1, 1, 0] : (tensor<2x2x2x16xf32>, tensor<f32>) -> tensor<2x4x4x16xf32>
    %add.arg0.1 = stablehlo.add %add.arg0.0, %pad.arg0.2 : tensor<2x4x4x16xf32>
    %reshape.arg0.4 = stablehlo.reshape %slice.arg0.0 : (tensor<2x2x2x1x16xf32>) -> tensor<2x2x2x16xf32>
    %pad.arg0.3 = stablehlo.pad %reshape.arg0.4, %constant.0.0.f32, low = [0, 0, 0, 0], high = [0, 1, 1, 0], interior = [0, 1, 1, 0] : (tensor<2x2x2x16xf32>, tensor<f32>) -> tensor<2x4x4x16xf32>
    %add.arg0.2 = stablehlo.add %add.arg0.1, %pad.arg0.3 : tensor<2x4x4x16xf32>
    return %add.arg0.2 : tensor<2x4x4x16xf32>
  }
  func.func private @windows_976cd921(%arg0: tensor<2x6x6x8xf32>) -> tensor<2x4x4x3x3x8xf32> {
    %slice.arg0.0 = stablehlo.slice %arg0 [0:2, 0:4, 0:4, 0:8] : (tensor<2x6x6x8xf32>) -> tensor<2x4x4x8xf32>
    %reshape.arg0.0 = stablehlo.reshape %slice.arg0.0 : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %slice.arg0.1 = stablehlo.slice %arg0 [0:2, 0:4, 1:5, 0:8] : (tensor<2x6x6x8xf32>) -> tensor<2x4x4x8xf32>
    %reshape.arg0.1 = stablehlo.reshape %slice.arg0.1 : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %slice.arg0.2 = stablehlo.slice %arg0 [0:2, 0:4, 2:6, 0:8] : (tensor<2x6x6x8xf32>) -> tensor<2x4x4x8xf32>
    %reshape.arg0.2 = stablehlo.reshape %slice.arg0.2 : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %slice.arg0.3 = stablehlo.slice %arg0 [0:2, 1:5, 0:4, 0:8] : (tensor<2x6x6x8xf32>) -> tensor<2x4x4x8xf32>
    %reshape.arg0.3 = stablehlo.reshape %slice.arg0.3 : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %slice.arg0.4 = stablehlo.slice %arg0 [0:2, 1:5, 1:5, 0:8] : (tensor<2x6x6x8xf32>) -> tensor<2x4x4x8xf32>
    %reshape.arg0.4 = stablehlo.reshape %slice.arg0.4 : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %slice.arg0.5 = stablehlo.slice %arg0 [0:2, 1:5, 2:6, 0:8] : (tensor<2x6x6x8xf32>) -> tensor<2x4x4x8xf32>
    %reshape.arg0.5 = stablehlo.reshape %slice.arg0.5 : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %slice.arg0.6 = stablehlo.slice %arg0 [0:2, 2:6, 0:4, 0:8] : (tensor<2x6x6x8xf32>) -> tensor<2x4x4x8xf32>
    %reshape.arg0.6 = stablehlo.reshape %slice.arg0.6 : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %slice.arg0.7 = stablehlo.slice %arg0 [0:2, 2:6, 1:5, 0:8] : (tensor<2x6x6x8xf32>) -> tensor<2x4x4x8xf32>
    %reshape.arg0.7 = stablehlo.reshape %slice.arg0.7 : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %slice.arg0.8 = stablehlo.slice %arg0 [0:2, 2:6, 2:6, 0:8] : (tensor<2x6x6x8xf32>) -> tensor<2x4x4x8xf32>
    %reshape.arg0.8 = stablehlo.reshape %slice.arg0.8 : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %concatenate.arg0.0 = stablehlo.concatenate %reshape.arg0.0, %reshape.arg0.1, %reshape.arg0.2, %reshape.arg0.3, %reshape.arg0.4, %reshape.arg0.5, %reshape.arg0.6, %reshape.arg0.7, %reshape.arg0.8, dim = 3 : (tensor<2x4x4x1x8xf32>, tensor<2x4x4x1x8xf32>, tensor<2x4x4x1x8xf32>, tensor<2x4x4x1x8xf32>, tensor<2x4x4x1x8xf32>, tensor<2x4x4x1x8xf32>, tensor<2x4x4x1x8xf32>, tensor<2x4x4x1x8xf32>, tensor<2x4x4x1x8xf32>) -> tensor<2x4x4x9x8xf32>
    %reshape.arg0.9 = stablehlo.reshape %concatenate.arg0.0 : (tensor<2x4x4x9x8xf32>) -> tensor<2x4x4x3x3x8xf32>
    return %reshape.arg0.9 : tensor<2x4x4x3x3x8xf32>
  }
  func.func private @scale_9b622b40(%arg0: tensor<2x4x4x8xf32>, %arg1: tensor<2x4x4x8xf32>) -> tensor<2x4x4x8xf32> {
    %constant.0.0.2x4x4x8xf32 = stablehlo.constant dense<0.0> : tensor<2x4x4x8xf32>
    %compare.arg0.0 = stablehlo.compare EQ, %arg0, %constant.0.0.2x4x4x8xf32 : (tensor<2x4x4x8xf32>, tensor<2x4x4x8xf32>) -> tensor<2x4x4x8xi1>
    %compare.arg1.0 = stablehlo.compare EQ, %arg1, %constant.0.0.2x4x4x8xf32 : (tensor<2x4x4x8xf32>, tensor<2x4x4x8xf32>) -> tensor<2x4x4x8xi1>
    %or.arg1.0 = stablehlo.or %compare.arg0.0, %compare.arg1.0 : tensor<2x4x4x8xi1>
    %multiply.arg1.0 = stablehlo.multiply %arg0, %arg1 : tensor<2x4x4x8xf32>
    %select.arg1.0 = stablehlo.select %or.arg1.0, %constant.0.0.2x4x4x8xf32, %multiply.arg1.0 : tensor<2x4x4x8xi1>, tensor<2x4x4x8xf32>
    return %select.arg1.0 : tensor<2x4x4x8xf32>
  }
  func.func private @scale_5bb07bca(%arg0: tensor<2x4x4x2x2x8xf32>, %arg1: tensor<2x4x4x2x2x8xf32>) -> tensor<2x4x4x2x2x8xf32> {
    %constant.0.0.2x4x4x2x2x8xf32 = stablehlo.constant dense<0.0> : tensor<2x4x4x2x2x8xf32>
    %compare.arg0.0 = stablehlo.compare EQ, %arg0, %constant.0.0.2x4x4x2x2x8xf32 : (tensor<2x4x4x2x2x8xf32>, tensor<2x4x4x2x2x8xf32>) -> tensor<2x4x4x2x2x8xi1>
    %compare.arg1.0 = stablehlo.compare EQ, %arg1, %constant.0.0.2x4x4x2x2x8xf32 : (tensor<2x4x4x2x2x8xf32>, tensor<2x4x4x2x2x8xf32>) -> tensor<2x4x4x2x2x8xi1>
    %or.arg1.0 = stablehlo.or %compare.arg0.0, %compare.arg1.0 : tensor<2x4x4x2x2x8xi1>
    %multiply.arg1.0 = stablehlo.multiply %arg0, %arg1 : tensor<2x4x4x2x2x8xf32>
    %select.arg1.0 = stablehlo.select %or.arg1.0, %constant.0.0.2x4x4x2x2x8xf32, %multiply.arg1.0 : tensor<2x4x4x2x2x8xi1>, tensor<2x4x4x2x2x8xf32>
    return %select.arg1.0 : tensor<2x4x4x2x2x8xf32>
  }
  func.func private @fold_901db2de(%arg0: tensor<2x4x4x2x2x8xf32>) -> tensor<2x8x8x8xf32> {
    %reshape.arg0.0 = stablehlo.reshape %arg0 : (tensor<2x4x4x2x2x8xf32>) -> tensor<2x4x4x4x8xf32>
    %slice.arg0.0 = stablehlo.slice %reshape.arg0.0 [0:2, 0:4, 0:4, 0:1, 0:8] : (tensor<2x4x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %slice.arg0.1 = stablehlo.slice %reshape.arg0.0 [0:2, 0:4, 0:4, 1:2, 0:8] : (tensor<2x4x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %slice.arg0.2 = stablehlo.slice %reshape.arg0.0 [0:2, 0:4, 0:4, 2:3, 0:8] : (tensor<2x4x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %slice.arg0.3 = stablehlo.slice %reshape.arg0.0 [0:2, 0:4, 0:4, 3:4, 0:8] : (tensor<2x4x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %reshape.arg0.1 = stablehlo.reshape %slice.arg0.3 : (tensor<2x4x4x1x8xf32>) -> tensor<2x4x4x8xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %pad.arg0.0 = stablehlo.pad %reshape.arg0.1, %constant.0.0.f32, low = [0, 1, 1, 0], high = [0, 0, 0, 0], interior = [0, 1, 1, 0] : (tensor<2x4x4x8xf32>, tensor<f32>) -> tensor<2x8x8x8xf32>
    %reshape.arg0.2 = stablehlo.reshape %slice.arg0.2 : (tensor<2x4x4x1x8xf32>) -> tensor<2x4x4x8xf32>
    %pad.arg0.1 = stablehlo.pad %reshape.arg0.2, %constant.0.0.f32, low = [0, 1, 0, 0], high = [0, 0, 1, 0], interior = [0, 1, 1, 0] : (tensor<2x4x4x8xf32>, tensor<f32>) -> tensor<2x8x8x8xf32>
    %add.arg0.0 = stablehlo.add %pad.arg0.0, %pad.arg0.1 : tensor<2x8x8x8xf32>
    %reshape.arg0.3 = stablehlo.reshape %slice.arg0.1 : (tensor<2x4x4x1x8xf32>) -> tensor<2x4x4x8xf32>
    %pad.arg0.2 = stablehlo.pad %reshape.arg0.3, %constant.0.0.f32, low = [0, 0, 1, 0], high = [0, 1, 0, 0], interior = [0, 1, 1, 0] : (tensor<2x4x4x8xf32>, tensor<f32>) -> tensor<2x8x8x8xf32>
    %add.arg0.1 = stablehlo.add %add.arg0.0, %pad.arg0.2 : tensor<2x8x8x8xf32>
    %reshape.arg0.4 = stablehlo.reshape %slice.arg0.0 : (tensor<2x4x4x1x8xf32>) -> tensor<2x4x4x8xf32>
    %pad.arg0.3 = stablehlo.pad %reshape.arg0.4, %constant.0.0.f32, low = [0, 0, 0, 0], high = [0, 1, 1, 0], interior = [0, 1, 1, 0] : (tensor<2x4x4x8xf32>, tensor<f32>) -> tensor<2x8x8x8xf32>
    %add.arg0.2 = stablehlo.add %add.arg0.1, %pad.arg0.3 : tensor<2x8x8x8xf32>
    return %add.arg0.2 : tensor<2x8x8x8xf32>
  }
  func.func private @windows_62023454(%arg0: tensor<2x10x10x1xf32>) -> tensor<2x8x8x3x3x1xf32> {
    %slice.arg0.0 = stablehlo.slice %arg0 [0:2, 0:8, 0:8, 0:1] : (tensor<2x10x10x1xf32>) -> tensor<2x8x8x1xf32>
    %reshape.arg0.0 = stablehlo.reshape %slice.arg0.0 : (tensor<2x8x8x1xf32>) -> tensor<2x8x8x1x1xf32>
    %slice.arg0.1 = stablehlo.slice %arg0 [0:2, 0:8, 1:9, 0:1] : (tensor<2x10x10x1xf32>) -> tensor<2x8x8x1xf32>
    %reshape.arg0.1 = stablehlo.reshape %slice.arg0.1 : (tensor<2x8x8x1xf32>) -> tensor<2x8x8x1x1xf32>
    %slice.arg0.2 = stablehlo.slice %arg0 [0:2, 0:8, 2:10, 0:1] : (tensor<2x10x10x1xf32>) -> tensor<2x8x8x1xf32>
    %reshape.arg0.2 = stablehlo.reshape %slice.arg0.2 : (tensor<2x8x8x1xf32>) -> tensor<2x8x8x1x1xf32>
    %slice.arg0.3 = stablehlo.slice %arg0 [0:2, 1:9, 0:8, 0:1] : (tensor<2x10x10x1xf32>) -> tensor<2x8x8x1xf32>
    %reshape.arg0.3 = stablehlo.reshape %slice.arg0.3 : (tensor<2x8x8x1xf32>) -> tensor<2x8x8x1x1xf32>
    %slice.arg0.4 = stablehlo.slice %arg0 [0:2, 1:9, 1:9, 0:1] : (tensor<2x10x10x1xf32>) -> tensor<2x8x8x1xf32>
    %reshape.arg0.4 = stablehlo.reshape %slice.arg0.4 : (tensor<2x8x8x1xf32>) -> tensor<2x8x8x1x1xf32>
    %slice.arg0.5 = stablehlo.slice %arg0 [0:2, 1:9, 2:10, 0:1] : (tensor<2x10x10x1xf32>) -> tensor<2x8x8x1xf32>
    %reshape.arg0.5 = stablehlo.reshape %slice.arg0.5 : (tensor<2x8x8x1xf32>) -> tensor<2x8x8x1x1xf32>
    %slice.arg0.6 = stablehlo.slice %arg0 [0:2, 2:10, 0:8, 0:1] : (tensor<2x10x10x1xf32>) -> tensor<2x8x8x1xf32>
    %reshape.arg0.6 = stablehlo.reshape %slice.arg0.6 : (tensor<2x8x8x1xf32>) -> tensor<2x8x8x1x1xf32>
    %slice.arg0.7 = stablehlo.slice %arg0 [0:2, 2:10, 1:9, 0:1] : (tensor<2x10x10x1xf32>) -> tensor<2x8x8x1xf32>
    %reshape.arg0.7 = stablehlo.reshape %slice.arg0.7 : (tensor<2x8x8x1xf32>) -> tensor<2x8x8x1x1xf32>
    %slice.arg0.8 = stablehlo.slice %arg0 [0:2, 2:10, 2:10, 0:1] : (tensor<2x10x10x1xf32>) -> tensor<2x8x8x1xf32>
    %reshape.arg0.8 = stablehlo.reshape %slice.arg0.8 : (tensor<2x8x8x1xf32>) -> tensor<2x8x8x1x1xf32>
    %concatenate.arg0.0 = stablehlo.concatenate %reshape.arg0.0, %reshape.arg0.1, %reshape.arg0.2, %reshape.arg0.3, %reshape.arg0.4, %reshape.arg0.5, %reshape.arg0.6, %reshape.arg0.7, %reshape.arg0.8, dim = 3 : (tensor<2x8x8x1x1xf32>, tensor<2x8x8x1x1xf32>, tensor<2x8x8x1x1xf32>, tensor<2x8x8x1x1xf32>, tensor<2x8x8x1x1xf32>, tensor<2x8x8x1x1xf32>, tensor<2x8x8x1x1xf32>, tensor<2x8x8x1x1xf32>, tensor<2x8x8x1x1xf32>) -> tensor<2x8x8x9x1xf32>
    %reshape.arg0.9 = stablehlo.reshape %concatenate.arg0.0 : (tensor<2x8x8x9x1xf32>) -> tensor<2x8x8x3x3x1xf32>
    return %reshape.arg0.9 : tensor<2x8x8x3x3x1xf32>
  }
  func.func @main(
    %weights.dense: tensor<64x10xf32> {ferrule.name = "weights.dense"},
    %weights.first: tensor<3x3x1x8xf32> {ferrule.name = "weights.first"},
    %weights.second: tensor<3x3x8x16xf32> {ferrule.name = "weights.second"},
    %images: tensor<2x8x8x1xf32> {ferrule.name = "images"},
    %labels: tensor<2xi64> {ferrule.name = "labels"}
  ) -> (
    tensor<64x10xf32> {ferrule.name = "result.dense"},
    tensor<3x3x1x8xf32> {ferrule.name = "result.first"},
    tensor<3x3x8x16xf32> {ferrule.name = "result.second"},
    tensor<i32> {ferrule.name = "status"}
  ) {
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %pad.images.0 = stablehlo.pad %images, %constant.0.0.f32, low = [0, 1, 1, 0], high = [0, 1, 1, 0], interior = [0, 0, 0, 0] : (tensor<2x8x8x1xf32>, tensor<f32>) -> tensor<2x10x10x1xf32>
    %convolution.weights.first.0 = stablehlo.convolution(%pad.images.0, %weights.first) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], rhs_dilate = [1, 1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]} : (tensor<2x10x10x1xf32>, tensor<3x3x1x8xf32>) -> tensor<2x8x8x8xf32>
    %constant.0.0.2x8x8x8xf32 = stablehlo.constant dense<0.0> : tensor<2x8x8x8xf32>
    %compare.weights.first.0 = stablehlo.compare LE, %convolution.weights.first.0, %constant.0.0.2x8x8x8xf32 : (tensor<2x8x8x8xf32>, tensor<2x8x8x8xf32>) -> tensor<2x8x8x8xi1>
    %select.weights.first.0 = stablehlo.select %compare.weights.first.0, %constant.0.0.2x8x8x8xf32, %convolution.weights.first.0 : tensor<2x8x8x8xi1>, tensor<2x8x8x8xf32>
    %windows.weights.first.0 = stablehlo.composite "ferrule.windows" %select.weights.first.0 {composite_attributes = {sizes = [2, 2], steps = [2, 2], dilations = [1, 1], trailing = 1}, decomposition = @windows_034b3942} : (tensor<2x8x8x8xf32>) -> tensor<2x4x4x2x2x8xf32>
    %constant.0xFF800000.f32 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %reduce.weights.first.0 = stablehlo.reduce(%windows.weights.first.0 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [3, 4] : (tensor<2x4x4x2x2x8xf32>, tensor<f32>) -> tensor<2x4x4x8xf32>
    %broadcast_in_dim.weights.first.0 = stablehlo.broadcast_in_dim %reduce.weights.first.0, dims = [0, 1, 2, 5] : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x2x2x8xf32>
    %compare.weights.first.1 = stablehlo.compare EQ, %windows.weights.first.0, %broadcast_in_dim.weights.first.0 : (tensor<2x4x4x2x2x8xf32>, tensor<2x4x4x2x2x8xf32>) -> tensor<2x4x4x2x2x8xi1>
    %convert.weights.first.0 = stablehlo.convert %compare.weights.first.1 : (tensor<2x4x4x2x2x8xi1>) -> tensor<2x4x4x2x2x8xf32>
    %reduce.weights.first.1 = stablehlo.reduce(%convert.weights.first.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [3, 4] : (tensor<2x4x4x2x2x8xf32>, tensor<f32>) -> tensor<2x4x4x8xf32>
    %constant.1.0.2x4x4x8xf32 = stablehlo.constant dense<1.0> : tensor<2x4x4x8xf32>
    %divide_1.weights.first.0 = stablehlo.divide %constant.1.0.2x4x4x8xf32, %reduce.weights.first.1 : tensor<2x4x4x8xf32>
    %pad.weights.first.0 = stablehlo.pad %reduce.weights.first.0, %constant.0.0.f32, low = [0, 1, 1, 0], high = [0, 1, 1, 0], interior = [0, 0, 0, 0] : (tensor<2x4x4x8xf32>, tensor<f32>) -> tensor<2x6x6x8xf32>
    %convolution.weights.second.0 = stablehlo.convolution(%pad.weights.first.0, %weights.second) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], rhs_dilate = [1, 1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]} : (tensor<2x6x6x8xf32>, tensor<3x3x8x16xf32>) -> tensor<2x4x4x16xf32>
    %constant.0.0.2x4x4x16xf32 = stablehlo.constant dense<0.0> : tensor<2x4x4x16xf32>
    %compare.weights.second.0 = stablehlo.compare LE, %convolution.weights.second.0, %constant.0.0.2x4x4x16xf32 : (tensor<2x4x4x16xf32>, tensor<2x4x4x16xf32>) -> tensor<2x4x4x16xi1>
    %select.weights.second.0 = stablehlo.select %compare.weights.second.0, %constant.0.0.2x4x4x16xf32, %convolution.weights.second.0 : tensor<2x4x4x16xi1>, tensor<2x4x4x16xf32>
    %windows.weights.second.0 = stablehlo.composite "ferrule.windows" %select.weights.second.0 {composite_attributes = {sizes = [2, 2], steps = [2, 2], dilations = [1, 1], trailing = 1}, decomposition = @windows_e6c6d43f} : (tensor<2x4x4x16xf32>) -> tensor<2x2x2x2x2x16xf32>
    %reduce.weights.second.0 = stablehlo.reduce(%windows.weights.second.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [3, 4] : (tensor<2x2x2x2x2x16xf32>, tensor<f32>) -> tensor<2x2x2x16xf32>
    %constant.4.0.2x2x2x16xf32 = stablehlo.constant dense<4.0> : tensor<2x2x2x16xf32>
    %divide_4.weights.second.0 = stablehlo.divide %reduce.weights.second.0, %constant.4.0.2x2x2x16xf32 : tensor<2x2x2x16xf32>
    %reshape.weights.second.0 = stablehlo.reshape %divide_4.weights.second.0 : (tensor<2x2x2x16xf32>) -> tensor<2x64xf32>
    %dot_general.weights.dense.0 = stablehlo.dot_general %reshape.weights.second.0, %weights.dense, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x64xf32>, tensor<64x10xf32>) -> tensor<2x10xf32>
    %constant.0.2xi64 = stablehlo.constant dense<0> : tensor<2xi64>
    %compare.labels.0 = stablehlo.compare GE, %labels, %constant.0.2xi64 : (tensor<2xi64>, tensor<2xi64>) -> tensor<2xi1>
    %constant.10.2xi64 = stablehlo.constant dense<10> : tensor<2xi64>
    %compare.labels.1 = stablehlo.compare LT, %labels, %constant.10.2xi64 : (tensor<2xi64>, tensor<2xi64>) -> tensor<2xi1>
    %and.labels.0 = stablehlo.and %compare.labels.0, %compare.labels.1 : tensor<2xi1>
    %constant.true.i1 = stablehlo.constant dense<true> : tensor<i1>
    %reduce.labels.0 = stablehlo.reduce(%and.labels.0 init: %constant.true.i1) applies stablehlo.and across dimensions = [0] : (tensor<2xi1>, tensor<i1>) -> tensor<i1>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
    %select.labels.0 = stablehlo.select %reduce.labels.0, %constant.0.i32, %constant.1.i32 : tensor<i1>, tensor<i32>
    %iota.0 = stablehlo.iota dim = 0 : tensor<10xi64>
    %broadcast_in_dim.0 = stablehlo.broadcast_in_dim %iota.0, dims = [1] : (tensor<10xi64>) -> tensor<2x10xi64>
    %broadcast_in_dim.labels.0 = stablehlo.broadcast_in_dim %labels, dims = [0] : (tensor<2xi64>) -> tensor<2x10xi64>
    %compare.labels.2 = stablehlo.compare EQ, %broadcast_in_dim.0, %broadcast_in_dim.labels.0 : (tensor<2x10xi64>, tensor<2x10xi64>) -> tensor<2x10xi1>
    %softmax.weights.dense.0 = stablehlo.composite "ferrule.softmax" %dot_general.weights.dense.0 {decomposition = @softmax_2c485d6d} : (tensor<2x10xf32>) -> tensor<2x10xf32>
    %convert.labels.0 = stablehlo.convert %compare.labels.2 : (tensor<2x10xi1>) -> tensor<2x10xf32>
    %subtract.labels.0 = stablehlo.subtract %softmax.weights.dense.0, %convert.labels.0 : tensor<2x10xf32>
    %constant.0.5.2x10xf32 = stablehlo.constant dense<0.5> : tensor<2x10xf32>
    %multiply_0_5.labels.0 = stablehlo.multiply %constant.0.5.2x10xf32, %subtract.labels.0 : tensor<2x10xf32>
    %dot_general.labels.0 = stablehlo.dot_general %reshape.weights.second.0, %multiply_0_5.labels.0, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x64xf32>, tensor<2x10xf32>) -> tensor<64x10xf32>
    %dot_general.weights.dense.1 = stablehlo.dot_general %multiply_0_5.labels.0, %weights.dense, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x10xf32>, tensor<64x10xf32>) -> tensor<2x64xf32>
    %reshape.weights.dense.0 = stablehlo.reshape %dot_general.weights.dense.1 : (tensor<2x64xf32>) -> tensor<2x2x2x16xf32>
    %constant.0.25.2x2x2x16xf32 = stablehlo.constant dense<0.25> : tensor<2x2x2x16xf32>
    %multiply_0_25.weights.dense.0 = stablehlo.multiply %reshape.weights.dense.0, %constant.0.25.2x2x2x16xf32 : tensor<2x2x2x16xf32>
    %broadcast_in_dim.weights.dense.0 = stablehlo.broadcast_in_dim %multiply_0_25.weights.dense.0, dims = [0, 1, 2, 5] : (tensor<2x2x2x16xf32>) -> tensor<2x2x2x2x2x16xf32>
    %fold.weights.dense.0 = stablehlo.composite "ferrule.fold" %broadcast_in_dim.weights.dense.0 {composite_attributes = {lengths = [4, 4], steps = [2, 2], dilations = [1, 1], trailing = 1}, decomposition = @fold_f45b7579} : (tensor<2x2x2x2x2x16xf32>) -> tensor<2x4x4x16xf32>
    %select.weights.dense.0 = stablehlo.select %compare.weights.second.0, %constant.0.0.2x4x4x16xf32, %fold.weights.dense.0 : tensor<2x4x4x16xi1>, tensor<2x4x4x16xf32>
    %windows.weights.first.1 = stablehlo.composite "ferrule.windows" %pad.weights.first.0 {composite_attributes = {sizes = [3, 3], steps = [1, 1], dilations = [1, 1], trailing = 1}, decomposition = @windows_976cd921} : (tensor<2x6x6x8xf32>) -> tensor<2x4x4x3x3x8xf32>
    %reshape.weights.first.0 = stablehlo.reshape %windows.weights.first.1 : (tensor<2x4x4x3x3x8xf32>) -> tensor<2x4x4x72xf32>
    %dot_general.weights.dense.2 = stablehlo.dot_general %reshape.weights.first.0, %select.weights.dense.0, contracting_dims = [0, 1, 2] x [0, 1, 2], precision = [HIGHEST, HIGHEST] : (tensor<2x4x4x72xf32>, tensor<2x4x4x16xf32>) -> tensor<72x16xf32>
    %reshape.weights.dense.1 = stablehlo.reshape %dot_general.weights.dense.2 : (tensor<72x16xf32>) -> tensor<3x3x8x16xf32>
    %reverse.weights.second.0 = stablehlo.reverse %weights.second, dims = [0, 1] : tensor<3x3x8x16xf32>
    %transpose.weights.second.0 = stablehlo.transpose %reverse.weights.second.0, dims = [0, 1, 3, 2] : (tensor<3x3x8x16xf32>) -> tensor<3x3x16x8xf32>
    %pad.weights.dense.0 = stablehlo.pad %select.weights.dense.0, %constant.0.0.f32, low = [0, 2, 2, 0], high = [0, 2, 2, 0], interior = [0, 0, 0, 0] : (tensor<2x4x4x16xf32>, tensor<f32>) -> tensor<2x8x8x16xf32>
    %convolution.weights.second.1 = stablehlo.convolution(%pad.weights.dense.0, %transpose.weights.second.0) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], rhs_dilate = [1, 1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]} : (tensor<2x8x8x16xf32>, tensor<3x3x16x8xf32>) -> tensor<2x6x6x8xf32>
    %slice.weights.second.0 = stablehlo.slice %convolution.weights.second.1 [0:2, 1:5, 1:5, 0:8] : (tensor<2x6x6x8xf32>) -> tensor<2x4x4x8xf32>
    %scale.weights.second.0 = stablehlo.composite "ferrule.scale" %slice.weights.second.0, %divide_1.weights.first.0 {decomposition = @scale_9b622b40} : (tensor<2x4x4x8xf32>, tensor<2x4x4x8xf32>) -> tensor<2x4x4x8xf32>
    %broadcast_in_dim.weights.second.0 = stablehlo.broadcast_in_dim %scale.weights.second.0, dims = [0, 1, 2, 5] : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x2x2x8xf32>
    %scale.weights.second.1 = stablehlo.composite "ferrule.scale" %broadcast_in_dim.weights.second.0, %convert.weights.first.0 {decomposition = @scale_5bb07bca} : (tensor<2x4x4x2x2x8xf32>, tensor<2x4x4x2x2x8xf32>) -> tensor<2x4x4x2x2x8xf32>
    %fold.weights.second.0 = stablehlo.composite "ferrule.fold" %scale.weights.second.1 {composite_attributes = {lengths = [8, 8], steps = [2, 2], dilations = [1, 1], trailing = 1}, decomposition = @fold_901db2de} : (tensor<2x4x4x2x2x8xf32>) -> tensor<2x8x8x8xf32>
    %select.weights.second.1 = stablehlo.select %compare.weights.first.0, %constant.0.0.2x8x8x8xf32, %fold.weights.second.0 : tensor<2x8x8x8xi1>, tensor<2x8x8x8xf32>
    %windows.images.0 = stablehlo.composite "ferrule.windows" %pad.images.0 {composite_attributes = {sizes = [3, 3], steps = [1, 1], dilations = [1, 1], trailing = 1}, decomposition = @windows_62023454} : (tensor<2x10x10x1xf32>) -> tensor<2x8x8x3x3x1xf32>
    %reshape.images.0 = stablehlo.reshape %windows.images.0 : (tensor<2x8x8x3x3x1xf32>) -> tensor<2x8x8x9xf32>
    %dot_general.images.0 = stablehlo.dot_general %reshape.images.0, %select.weights.second.1, contracting_dims = [0, 1, 2] x [0, 1, 2], precision = [HIGHEST, HIGHEST] : (tensor<2x8x8x9xf32>, tensor<2x8x8x8xf32>) -> tensor<9x8xf32>
    %reshape.images.1 = stablehlo.reshape %dot_general.images.0 : (tensor<9x8xf32>) -> tensor<3x3x1x8xf32>
    %constant.0.2.3x3x1x8xf32 = stablehlo.constant dense<0.2> : tensor<3x3x1x8xf32>
    %multiply_0_2.images.0 = stablehlo.multiply %constant.0.2.3x3x1x8xf32, %reshape.images.1 : tensor<3x3x1x8xf32>
    %subtract.weights.first.0 = stablehlo.subtract %weights.first, %multiply_0_2.images.0 : tensor<3x3x1x8xf32>
    %constant.0.2.3x3x8x16xf32 = stablehlo.constant dense<0.2> : tensor<3x3x8x16xf32>
    %multiply_0_2.weights.dense.0 = stablehlo.multiply %constant.0.2.3x3x8x16xf32, %reshape.weights.dense.1 : tensor<3x3x8x16xf32>
    %subtract.weights.second.0 = stablehlo.subtract %weights.second, %multiply_0_2.weights.dense.0 : tensor<3x3x8x16xf32>
    %constant.0.2.64x10xf32 = stablehlo.constant dense<0.2> : tensor<64x10xf32>
    %multiply_0_2.labels.0 = stablehlo.multiply %constant.0.2.64x10xf32, %dot_general.labels.0 : tensor<64x10xf32>
    %subtract.weights.dense.0 = stablehlo.subtract %weights.dense, %multiply_0_2.labels.0 : tensor<64x10xf32>
    return %subtract.weights.dense.0, %subtract.weights.first.0, %subtract.weights.second.0, %select.labels.0 : tensor<64x10xf32>, tensor<3x3x1x8xf32>, tensor<3x3x8x16xf32>, tensor<i32>
  }
}
