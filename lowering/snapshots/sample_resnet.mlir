module attributes {ferrule.version = 1} {
  func.func private @windows_88110c80(%arg0: tensor<2x10x10x8xf32>) -> tensor<2x4x4x3x3x8xf32> {
    %slice.arg0.0 = stablehlo.slice %arg0 [0:2, 0:7:2, 0:7:2, 0:8] : (tensor<2x10x10x8xf32>) -> tensor<2x4x4x8xf32>
    %reshape.arg0.0 = stablehlo.reshape %slice.arg0.0 : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %slice.arg0.1 = stablehlo.slice %arg0 [0:2, 0:7:2, 1:8:2, 0:8] : (tensor<2x10x10x8xf32>) -> tensor<2x4x4x8xf32>
    %reshape.arg0.1 = stablehlo.reshape %slice.arg0.1 : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %slice.arg0.2 = stablehlo.slice %arg0 [0:2, 0:7:2, 2:9:2, 0:8] : (tensor<2x10x10x8xf32>) -> tensor<2x4x4x8xf32>
    %reshape.arg0.2 = stablehlo.reshape %slice.arg0.2 : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %slice.arg0.3 = stablehlo.slice %arg0 [0:2, 1:8:2, 0:7:2, 0:8] : (tensor<2x10x10x8xf32>) -> tensor<2x4x4x8xf32>
    %reshape.arg0.3 = stablehlo.reshape %slice.arg0.3 : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %slice.arg0.4 = stablehlo.slice %arg0 [0:2, 1:8:2, 1:8:2, 0:8] : (tensor<2x10x10x8xf32>) -> tensor<2x4x4x8xf32>
    %reshape.arg0.4 = stablehlo.reshape %slice.arg0.4 : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %slice.arg0.5 = stablehlo.slice %arg0 [0:2, 1:8:2, 2:9:2, 0:8] : (tensor<2x10x10x8xf32>) -> tensor<2x4x4x8xf32>
    %reshape.arg0.5 = stablehlo.reshape %slice.arg0.5 : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %slice.arg0.6 = stablehlo.slice %arg0 [0:2, 2:9:2, 0:7:2, 0:8] : (tensor<2x10x10x8xf32>) -> tensor<2x4x4x8xf32>
    %reshape.arg0.6 = stablehlo.reshape %slice.arg0.6 : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %slice.arg0.7 = stablehlo.slice %arg0 [0:2, 2:9:2, 1:8:2, 0:8] : (tensor<2x10x10x8xf32>) -> tensor<2x4x4x8xf32>
    %reshape.arg0.7 = stablehlo.reshape %slice.arg0.7 : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %slice.arg0.8 = stablehlo.slice %arg0 [0:2, 2:9:2, 2:9:2, 0:8] : (tensor<2x10x10x8xf32>) -> tensor<2x4x4x8xf32>
    %reshape.arg0.8 = stablehlo.reshape %slice.arg0.8 : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x1x8xf32>
    %concatenate.arg0.0 = stablehlo.concatenate %reshape.arg0.0, %reshape.arg0.1, %reshape.arg0.2, %reshape.arg0.3, %reshape.arg0.4, %reshape.arg0.5, %reshape.arg0.6, %reshape.arg0.7, %reshape.arg0.8, dim = 3 : (tensor<2x4x4x1x8xf32>, tensor<2x4x4x1x8xf32>, tensor<2x4x4x1x8xf32>, tensor<2x4x4x1x8xf32>, tensor<2x4x4x1x8xf32>, tensor<2x4x4x1x8xf32>, tensor<2x4x4x1x8xf32>, tensor<2x4x4x1x8xf32>, tensor<2x4x4x1x8xf32>) -> tensor<2x4x4x9x8xf32>
    %reshape.arg0.9 = stablehlo.reshape %concatenate.arg0.0 : (tensor<2x4x4x9x8xf32>) -> tensor<2x4x4x3x3x8xf32>
    return %reshape.arg0.9 : tensor<2x4x4x3x3x8xf32>
  }
  func.func @main(
    %p.classifier.1.bias: tensor<5xf32> {ferrule.name = "p.classifier.1.bias"},
    %p.classifier.1.weight: tensor<5x16xf32> {ferrule.name = "p.classifier.1.weight"},
    %p.resnet.embedder.embedder.convolution.weight: tensor<7x7x3x8xf32> {ferrule.name = "p.resnet.embedder.embedder.convolution.weight"},
    %p.resnet.embedder.embedder.normalization.bias: tensor<8xf32> {ferrule.name = "p.resnet.embedder.embedder.normalization.bias"},
    %p.resnet.embedder.embedder.normalization.running_mean: tensor<8xf32> {ferrule.name = "p.resnet.embedder.embedder.normalization.running_mean"},
    %p.resnet.embedder.embedder.normalization.running_var: tensor<8xf32> {ferrule.name = "p.resnet.embedder.embedder.normalization.running_var"},
    %p.resnet.embedder.embedder.normalization.weight: tensor<8xf32> {ferrule.name = "p.resnet.embedder.embedder.normalization.weight"},
    %p.resnet.encoder.stages.1.layers.0.layer.0.convolution.weight: tensor<1x1x8x4xf32> {ferrule.name = "p.resnet.encoder.stages.1.layers.0.layer.0.convolution.weight"},
    %p.resnet.encoder.stages.1.layers.0.layer.0.normalization.bias: tensor<4xf32> {ferrule.name = "p.resnet.encoder.stages.1.layers.0.layer.0.normalization.bias"},
    %p.resnet.encoder.stages.1.layers.0.layer.0.normalization.running_mean: tensor<4xf32> {ferrule.name = "p.resnet.encoder.stages.1.layers.0.layer.0.normalization.running_mean"},
    %p.resnet.encoder.stages.1.layers.0.layer.0.normalization.running_var: tensor<4xf32> {ferrule.name = "p.resnet.encoder.stages.1.layers.0.layer.0.normalization.running_var"},
    %p.resnet.encoder.stages.1.layers.0.layer.0.normalization.weight: tensor<4xf32> {ferrule.name = "p.resnet.encoder.stages.1.layers.0.layer.0.normalization.weight"},
    %p.resnet.encoder.stages.1.layers.0.layer.1.convolution.weight: tensor<3x3x4x4xf32> {ferrule.name = "p.resnet.encoder.stages.1.layers.0.layer.1.convolution.weight"},
    %p.resnet.encoder.stages.1.layers.0.layer.1.normalization.bias: tensor<4xf32> {ferrule.name = "p.resnet.encoder.stages.1.layers.0.layer.1.normalization.bias"},
    %p.resnet.encoder.stages.1.layers.0.layer.1.normalization.running_mean: tensor<4xf32> {ferrule.name = "p.resnet.encoder.stages.1.layers.0.layer.1.normalization.running_mean"},
    %p.resnet.encoder.stages.1.layers.0.layer.1.normalization.running_var: tensor<4xf32> {ferrule.name = "p.resnet.encoder.stages.1.layers.0.layer.1.normalization.running_var"},
    %p.resnet.encoder.stages.1.layers.0.layer.1.normalization.weight: tensor<4xf32> {ferrule.name = "p.resnet.encoder.stages.1.layers.0.layer.1.normalization.weight"},
    %p.resnet.encoder.stages.1.layers.0.layer.2.convolution.weight: tensor<1x1x4x16xf32> {ferrule.name = "p.resnet.encoder.stages.1.layers.0.layer.2.convolution.weight"},
    %p.resnet.encoder.stages.1.layers.0.layer.2.normalization.bias: tensor<16xf32> {ferrule.name = "p.resnet.encoder.stages.1.layers.0.layer.2.normalization.bias"},
    %p.resnet.encoder.stages.1.layers.0.layer.2.normalization.running_mean: tensor<16xf32> {ferrule.name = "p.resnet.encoder.stages.1.layers.0.layer.2.normalization.running_mean"},
    %p.resnet.encoder.stages.1.layers.0.layer.2.normalization.running_var: tensor<16xf32> {ferrule.name = "p.resnet.encoder.stages.1.layers.0.layer.2.normalization.running_var"},
    %p.resnet.encoder.stages.1.layers.0.layer.2.normalization.weight: tensor<16xf32> {ferrule.name = "p.resnet.encoder.stages.1.layers.0.layer.2.normalization.weight"},
    %p.resnet.encoder.stages.1.layers.0.shortcut.convolution.weight: tensor<1x1x8x16xf32> {ferrule.name = "p.resnet.encoder.stages.1.layers.0.shortcut.convolution.weight"},
    %p.resnet.encoder.stages.1.layers.0.shortcut.normalization.bias: tensor<16xf32> {ferrule.name = "p.resnet.encoder.stages.1.layers.0.shortcut.normalization.bias"},
    %p.resnet.encoder.stages.1.layers.0.shortcut.normalization.running_mean: tensor<16xf32> {ferrule.name = "p.resnet.encoder.stages.1.layers.0.shortcut.normalization.running_mean"},
    %p.resnet.encoder.stages.1.layers.0.shortcut.normalization.running_var: tensor<16xf32> {ferrule.name = "p.resnet.encoder.stages.1.layers.0.shortcut.normalization.running_var"},
    %p.resnet.encoder.stages.1.layers.0.shortcut.normalization.weight: tensor<16xf32> {ferrule.name = "p.resnet.encoder.stages.1.layers.0.shortcut.normalization.weight"},
    %images: tensor<2x16x16x3xf32> {ferrule.name = "images"}
  ) -> (
    tensor<2x5xf32> {ferrule.name = "result"}
  ) {
    %constant.a5a4e9ab.3xf32 = stablehlo.constant dense<[0.485, 0.456, 0.406]> : tensor<3xf32>
    %broadcast_in_dim.0 = stablehlo.broadcast_in_dim %constant.a5a4e9ab.3xf32, dims = [3] : (tensor<3xf32>) -> tensor<2x16x16x3xf32>
    %subtract.images.0 = stablehlo.subtract %images, %broadcast_in_dim.0 : tensor<2x16x16x3xf32>
    %constant.178b7872.3xf32 = stablehlo.constant dense<[0.229, 0.224, 0.225]> : tensor<3xf32>
    %broadcast_in_dim.1 = stablehlo.broadcast_in_dim %constant.178b7872.3xf32, dims = [3] : (tensor<3xf32>) -> tensor<2x16x16x3xf32>
    %divide.images.0 = stablehlo.divide %subtract.images.0, %broadcast_in_dim.1 : tensor<2x16x16x3xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %pad.images.0 = stablehlo.pad %divide.images.0, %constant.0.0.f32, low = [0, 3, 3, 0], high = [0, 3, 3, 0], interior = [0, 0, 0, 0] : (tensor<2x16x16x3xf32>, tensor<f32>) -> tensor<2x22x22x3xf32>
    %convolution.p.resnet.embedder.embedder.convolution.weight.0 = stablehlo.convolution(%pad.images.0, %p.resnet.embedder.embedder.convolution.weight) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [2, 2], rhs_dilate = [1, 1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]} : (tensor<2x22x22x3xf32>, tensor<7x7x3x8xf32>) -> tensor<2x8x8x8xf32>
    %broadcast_in_dim.p.resnet.embedder.embedder.normalization.running_mean.0 = stablehlo.broadcast_in_dim %p.resnet.embedder.embedder.normalization.running_mean, dims = [3] : (tensor<8xf32>) -> tensor<2x8x8x8xf32>
    %subtract.p.resnet.embedder.embedder.normalization.running_mean.0 = stablehlo.subtract %convolution.p.resnet.embedder.embedder.convolution.weight.0, %broadcast_in_dim.p.resnet.embedder.embedder.normalization.running_mean.0 : tensor<2x8x8x8xf32>
    %constant.1.0e-05.8xf32 = stablehlo.constant dense<1.0e-05> : tensor<8xf32>
    %add_1_0e-05.p.resnet.embedder.embedder.normalization.running_var.0 = stablehlo.add %p.resnet.embedder.embedder.normalization.running_var, %constant.1.0e-05.8xf32 : tensor<8xf32>
    %sqrt.p.resnet.embedder.embedder.normalization.running_var.0 = stablehlo.sqrt %add_1_0e-05.p.resnet.embedder.embedder.normalization.running_var.0 : tensor<8xf32>
    %divide.p.resnet.embedder.embedder.normalization.running_var.0 = stablehlo.divide %p.resnet.embedder.embedder.normalization.weight, %sqrt.p.resnet.embedder.embedder.normalization.running_var.0 : tensor<8xf32>
    %broadcast_in_dim.p.resnet.embedder.embedder.normalization.running_var.0 = stablehlo.broadcast_in_dim %divide.p.resnet.embedder.embedder.normalization.running_var.0, dims = [3] : (tensor<8xf32>) -> tensor<2x8x8x8xf32>
    %multiply.p.resnet.embedder.embedder.normalization.running_var.0 = stablehlo.multiply %subtract.p.resnet.embedder.embedder.normalization.running_mean.0, %broadcast_in_dim.p.resnet.embedder.embedder.normalization.running_var.0 : tensor<2x8x8x8xf32>
    %broadcast_in_dim.p.resnet.embedder.embedder.normalization.bias.0 = stablehlo.broadcast_in_dim %p.resnet.embedder.embedder.normalization.bias, dims = [3] : (tensor<8xf32>) -> tensor<2x8x8x8xf32>
    %add.p.resnet.embedder.embedder.normalization.bias.0 = stablehlo.add %multiply.p.resnet.embedder.embedder.normalization.running_var.0, %broadcast_in_dim.p.resnet.embedder.embedder.normalization.bias.0 : tensor<2x8x8x8xf32>
    %constant.0.0.2x8x8x8xf32 = stablehlo.constant dense<0.0> : tensor<2x8x8x8xf32>
    %maximum_0.p.resnet.embedder.embedder.normalization.bias.0 = stablehlo.maximum %add.p.resnet.embedder.embedder.normalization.bias.0, %constant.0.0.2x8x8x8xf32 : tensor<2x8x8x8xf32>
    %constant.0xFF800000.2x1x8x8xf32 = stablehlo.constant dense<0xFF800000> : tensor<2x1x8x8xf32>
    %concatenate.p.resnet.embedder.embedder.normalization.bias.0 = stablehlo.concatenate %constant.0xFF800000.2x1x8x8xf32, %maximum_0.p.resnet.embedder.embedder.normalization.bias.0, %constant.0xFF800000.2x1x8x8xf32, dim = 1 : (tensor<2x1x8x8xf32>, tensor<2x8x8x8xf32>, tensor<2x1x8x8xf32>) -> tensor<2x10x8x8xf32>
    %constant.0xFF800000.2x10x1x8xf32 = stablehlo.constant dense<0xFF800000> : tensor<2x10x1x8xf32>
    %concatenate.p.resnet.embedder.embedder.normalization.bias.1 = stablehlo.concatenate %constant.0xFF800000.2x10x1x8xf32, %concatenate.p.resnet.embedder.embedder.normalization.bias.0, %constant.0xFF800000.2x10x1x8xf32, dim = 2 : (tensor<2x10x1x8xf32>, tensor<2x10x8x8xf32>, tensor<2x10x1x8xf32>) -> tensor<2x10x10x8xf32>
    %windows.p.resnet.embedder.embedder.normalization.bias.0 = stablehlo.composite "ferrule.windows" %concatenate.p.resnet.embedder.embedder.normalization.bias.1 {composite_attributes = {sizes = [3, 3], steps = [2, 2], dilations = [1, 1], trailing = 1}, decomposition = @windows_88110c80} : (tensor<2x10x10x8xf32>) -> tensor<2x4x4x3x3x8xf32>
    %constant.0xFF800000.f32 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %reduce.p.resnet.embedder.embedder.normalization.bias.0 = stablehlo.reduce(%windows.p.resnet.embedder.embedder.normalization.bias.0 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [3, 4] : (tensor<2x4x4x3x3x8xf32>, tensor<f32>) -> tensor<2x4x4x8xf32>
    %convolution.p.resnet.encoder.stages.1.layers.0.layer.0.convolution.weight.0 = stablehlo.convolution(%reduce.p.resnet.embedder.embedder.normalization.bias.0, %p.resnet.encoder.stages.1.layers.0.layer.0.convolution.weight) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], rhs_dilate = [1, 1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]} : (tensor<2x4x4x8xf32>, tensor<1x1x8x4xf32>) -> tensor<2x4x4x4xf32>
    %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.layer.0.normalization.running_mean.0 = stablehlo.broadcast_in_dim %p.resnet.encoder.stages.1.layers.0.layer.0.normalization.running_mean, dims = [3] : (tensor<4xf32>) -> tensor<2x4x4x4xf32>
    %subtract.p.resnet.encoder.stages.1.layers.0.layer.0.normalization.running_mean.0 = stablehlo.subtract %convolution.p.resnet.encoder.stages.1.layers.0.layer.0.convolution.weight.0, %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.layer.0.normalization.running_mean.0 : tensor<2x4x4x4xf32>
    %constant.1.0e-05.4xf32 = stablehlo.constant dense<1.0e-05> : tensor<4xf32>
    %add_1_0e-05.p.resnet.encoder.stages.1.layers.0.layer.0.normalization.running_var.0 = stablehlo.add %p.resnet.encoder.stages.1.layers.0.layer.0.normalization.running_var, %constant.1.0e-05.4xf32 : tensor<4xf32>
    %sqrt.p.resnet.encoder.stages.1.layers.0.layer.0.normalization.running_var.0 = stablehlo.sqrt %add_1_0e-05.p.resnet.encoder.stages.1.layers.0.layer.0.normalization.running_var.0 : tensor<4xf32>
    %divide.p.resnet.encoder.stages.1.layers.0.layer.0.normalization.running_var.0 = stablehlo.divide %p.resnet.encoder.stages.1.layers.0.layer.0.normalization.weight, %sqrt.p.resnet.encoder.stages.1.layers.0.layer.0.normalization.running_var.0 : tensor<4xf32>
    %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.layer.0.normalization.running_var.0 = stablehlo.broadcast_in_dim %divide.p.resnet.encoder.stages.1.layers.0.layer.0.normalization.running_var.0, dims = [3] : (tensor<4xf32>) -> tensor<2x4x4x4xf32>
    %multiply.p.resnet.encoder.stages.1.layers.0.layer.0.normalization.running_var.0 = stablehlo.multiply %subtract.p.resnet.encoder.stages.1.layers.0.layer.0.normalization.running_mean.0, %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.layer.0.normalization.running_var.0 : tensor<2x4x4x4xf32>
    %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.layer.0.normalization.bias.0 = stablehlo.broadcast_in_dim %p.resnet.encoder.stages.1.layers.0.layer.0.normalization.bias, dims = [3] : (tensor<4xf32>) -> tensor<2x4x4x4xf32>
    %add.p.resnet.encoder.stages.1.layers.0.layer.0.normalization.bias.0 = stablehlo.add %multiply.p.resnet.encoder.stages.1.layers.0.layer.0.normalization.running_var.0, %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.layer.0.normalization.bias.0 : tensor<2x4x4x4xf32>
    %constant.0.0.2x4x4x4xf32 = stablehlo.constant dense<0.0> : tensor<2x4x4x4xf32>
    %maximum_0.p.resnet.encoder.stages.1.layers.0.layer.0.normalization.bias.0 = stablehlo.maximum %add.p.resnet.encoder.stages.1.layers.0.layer.0.normalization.bias.0, %constant.0.0.2x4x4x4xf32 : tensor<2x4x4x4xf32>
    %pad.p.resnet.encoder.stages.1.layers.0.layer.0.normalization.bias.0 = stablehlo.pad %maximum_0.p.resnet.encoder.stages.1.layers.0.layer.0.normalization.bias.0, %constant.0.0.f32, low = [0, 1, 1, 0], high = [0, 1, 1, 0], interior = [0, 0, 0, 0] : (tensor<2x4x4x4xf32>, tensor<f32>) -> tensor<2x6x6x4xf32>
    %convolution.p.resnet.encoder.stages.1.layers.0.layer.1.convolution.weight.0 = stablehlo.convolution(%pad.p.resnet.encoder.stages.1.layers.0.layer.0.normalization.bias.0, %p.resnet.encoder.stages.1.layers.0.layer.1.convolution.weight) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [2, 2], rhs_dilate = [1, 1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]} : (tensor<2x6x6x4xf32>, tensor<3x3x4x4xf32>) -> tensor<2x2x2x4xf32>
    %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.layer.1.normalization.running_mean.0 = stablehlo.broadcast_in_dim %p.resnet.encoder.stages.1.layers.0.layer.1.normalization.running_mean, dims = [3] : (tensor<4xf32>) -> tensor<2x2x2x4xf32>
    %subtract.p.resnet.encoder.stages.1.layers.0.layer.1.normalization.running_mean.0 = stablehlo.subtract %convolution.p.resnet.encoder.stages.1.layers.0.layer.1.convolution.weight.0, %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.layer.1.normalization.running_mean.0 : tensor<2x2x2x4xf32>
    %add_1_0e-05.p.resnet.encoder.stages.1.layers.0.layer.1.normalization.running_var.0 = stablehlo.add %p.resnet.encoder.stages.1.layers.0.layer.1.normalization.running_var, %constant.1.0e-05.4xf32 : tensor<4xf32>
    %sqrt.p.resnet.encoder.stages.1.layers.0.layer.1.normalization.running_var.0 = stablehlo.sqrt %add_1_0e-05.p.resnet.encoder.stages.1.layers.0.layer.1.normalization.running_var.0 : tensor<4xf32>
    %divide.p.resnet.encoder.stages.1.layers.0.layer.1.normalization.running_var.0 = stablehlo.divide %p.resnet.encoder.stages.1.layers.0.layer.1.normalization.weight, %sqrt.p.resnet.encoder.stages.1.layers.0.layer.1.normalization.running_var.0 : tensor<4xf32>
    %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.layer.1.normalization.running_var.0 = stablehlo.broadcast_in_dim %divide.p.resnet.encoder.stages.1.layers.0.layer.1.normalization.running_var.0, dims = [3] : (tensor<4xf32>) -> tensor<2x2x2x4xf32>
    %multiply.p.resnet.encoder.stages.1.layers.0.layer.1.normalization.running_var.0 = stablehlo.multiply %subtract.p.resnet.encoder.stages.1.layers.0.layer.1.normalization.running_mean.0, %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.layer.1.normalization.running_var.0 : tensor<2x2x2x4xf32>
    %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.layer.1.normalization.bias.0 = stablehlo.broadcast_in_dim %p.resnet.encoder.stages.1.layers.0.layer.1.normalization.bias, dims = [3] : (tensor<4xf32>) -> tensor<2x2x2x4xf32>
    %add.p.resnet.encoder.stages.1.layers.0.layer.1.normalization.bias.0 = stablehlo.add %multiply.p.resnet.encoder.stages.1.layers.0.layer.1.normalization.running_var.0, %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.layer.1.normalization.bias.0 : tensor<2x2x2x4xf32>
    %constant.0.0.2x2x2x4xf32 = stablehlo.constant dense<0.0> : tensor<2x2x2x4xf32>
    %maximum_0.p.resnet.encoder.stages.1.layers.0.layer.1.normalization.bias.0 = stablehlo.maximum %add.p.resnet.encoder.stages.1.layers.0.layer.1.normalization.bias.0, %constant.0.0.2x2x2x4xf32 : tensor<2x2x2x4xf32>
    %convolution.p.resnet.encoder.stages.1.layers.0.shortcut.convolution.weight.0 = stablehlo.convolution(%reduce.p.resnet.embedder.embedder.normalization.bias.0, %p.resnet.encoder.stages.1.layers.0.shortcut.convolution.weight) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [2, 2], rhs_dilate = [1, 1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]} : (tensor<2x4x4x8xf32>, tensor<1x1x8x16xf32>) -> tensor<2x2x2x16xf32>
    %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.shortcut.normalization.running_mean.0 = stablehlo.broadcast_in_dim %p.resnet.encoder.stages.1.layers.0.shortcut.normalization.running_mean, dims = [3] : (tensor<16xf32>) -> tensor<2x2x2x16xf32>
    %subtract.p.resnet.encoder.stages.1.layers.0.shortcut.normalization.running_mean.0 = stablehlo.subtract %convolution.p.resnet.encoder.stages.1.layers.0.shortcut.convolution.weight.0, %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.shortcut.normalization.running_mean.0 : tensor<2x2x2x16xf32>
    %constant.1.0e-05.16xf32 = stablehlo.constant dense<1.0e-05> : tensor<16xf32>
    %add_1_0e-05.p.resnet.encoder.stages.1.layers.0.shortcut.normalization.running_var.0 = stablehlo.add %p.resnet.encoder.stages.1.layers.0.shortcut.normalization.running_var, %constant.1.0e-05.16xf32 : tensor<16xf32>
    %sqrt.p.resnet.encoder.stages.1.layers.0.shortcut.normalization.running_var.0 = stablehlo.sqrt %add_1_0e-05.p.resnet.encoder.stages.1.layers.0.shortcut.normalization.running_var.0 : tensor<16xf32>
    %divide.p.resnet.encoder.stages.1.layers.0.shortcut.normalization.running_var.0 = stablehlo.divide %p.resnet.encoder.stages.1.layers.0.shortcut.normalization.weight, %sqrt.p.resnet.encoder.stages.1.layers.0.shortcut.normalization.running_var.0 : tensor<16xf32>
    %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.shortcut.normalization.running_var.0 = stablehlo.broadcast_in_dim %divide.p.resnet.encoder.stages.1.layers.0.shortcut.normalization.running_var.0, dims = [3] : (tensor<16xf32>) -> tensor<2x2x2x16xf32>
    %multiply.p.resnet.encoder.stages.1.layers.0.shortcut.normalization.running_var.0 = stablehlo.multiply %subtract.p.resnet.encoder.stages.1.layers.0.shortcut.normalization.running_mean.0, %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.shortcut.normalization.running_var.0 : tensor<2x2x2x16xf32>
    %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.shortcut.normalization.bias.0 = stablehlo.broadcast_in_dim %p.resnet.encoder.stages.1.layers.0.shortcut.normalization.bias, dims = [3] : (tensor<16xf32>) -> tensor<2x2x2x16xf32>
    %add.p.resnet.encoder.stages.1.layers.0.shortcut.normalization.bias.0 = stablehlo.add %multiply.p.resnet.encoder.stages.1.layers.0.shortcut.normalization.running_var.0, %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.shortcut.normalization.bias.0 : tensor<2x2x2x16xf32>
    %convolution.p.resnet.encoder.stages.1.layers.0.layer.2.convolution.weight.0 = stablehlo.convolution(%maximum_0.p.resnet.encoder.stages.1.layers.0.layer.1.normalization.bias.0, %p.resnet.encoder.stages.1.layers.0.layer.2.convolution.weight) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], rhs_dilate = [1, 1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]} : (tensor<2x2x2x4xf32>, tensor<1x1x4x16xf32>) -> tensor<2x2x2x16xf32>
    %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.running_mean.0 = stablehlo.broadcast_in_dim %p.resnet.encoder.stages.1.layers.0.layer.2.normalization.running_mean, dims = [3] : (tensor<16xf32>) -> tensor<2x2x2x16xf32>
    %subtract.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.running_mean.0 = stablehlo.subtract %convolution.p.resnet.encoder.stages.1.layers.0.layer.2.convolution.weight.0, %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.running_mean.0 : tensor<2x2x2x16xf32>
    %add_1_0e-05.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.running_var.0 = stablehlo.add %p.resnet.encoder.stages.1.layers.0.layer.2.normalization.running_var, %constant.1.0e-05.16xf32 : tensor<16xf32>
    %sqrt.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.running_var.0 = stablehlo.sqrt %add_1_0e-05.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.running_var.0 : tensor<16xf32>
    %divide.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.running_var.0 = stablehlo.divide %p.resnet.encoder.stages.1.layers.0.layer.2.normalization.weight, %sqrt.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.running_var.0 : tensor<16xf32>
    %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.running_var.0 = stablehlo.broadcast_in_dim %divide.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.running_var.0, dims = [3] : (tensor<16xf32>) -> tensor<2x2x2x16xf32>
    %multiply.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.running_var.0 = stablehlo.multiply %subtract.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.running_mean.0, %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.running_var.0 : tensor<2x2x2x16xf32>
    %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.bias.0 = stablehlo.broadcast_in_dim %p.resnet.encoder.stages.1.layers.0.layer.2.normalization.bias, dims = [3] : (tensor<16xf32>) -> tensor<2x2x2x16xf32>
    %add.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.bias.0 = stablehlo.add %multiply.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.running_var.0, %broadcast_in_dim.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.bias.0 : tensor<2x2x2x16xf32>
    %add.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.bias.1 = stablehlo.add %add.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.bias.0, %add.p.resnet.encoder.stages.1.layers.0.shortcut.normalization.bias.0 : tensor<2x2x2x16xf32>
    %constant.0.0.2x2x2x16xf32 = stablehlo.constant dense<0.0> : tensor<2x2x2x16xf32>
    %maximum_0.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.bias.0 = stablehlo.maximum %add.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.bias.1, %constant.0.0.2x2x2x16xf32 : tensor<2x2x2x16xf32>
    %reduce.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.bias.0 = stablehlo.reduce(%maximum_0.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.bias.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1, 2] : (tensor<2x2x2x16xf32>, tensor<f32>) -> tensor<2x16xf32>
    %constant.4.0.2x16xf32 = stablehlo.constant dense<4.0> : tensor<2x16xf32>
    %divide_4.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.bias.0 = stablehlo.divide %reduce.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.bias.0, %constant.4.0.2x16xf32 : tensor<2x16xf32>
    %dot_general.p.classifier.1.weight.0 = stablehlo.dot_general %divide_4.p.resnet.encoder.stages.1.layers.0.layer.2.normalization.bias.0, %p.classifier.1.weight, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x16xf32>, tensor<5x16xf32>) -> tensor<2x5xf32>
    %broadcast_in_dim.p.classifier.1.bias.0 = stablehlo.broadcast_in_dim %p.classifier.1.bias, dims = [1] : (tensor<5xf32>) -> tensor<2x5xf32>
    %add.p.classifier.1.bias.0 = stablehlo.add %dot_general.p.classifier.1.weight.0, %broadcast_in_dim.p.classifier.1.bias.0 : tensor<2x5xf32>
    return %add.p.classifier.1.bias.0 : tensor<2x5xf32>
  }
}
