module attributes {ferrule.version = 1, ferrule.checks = [
  {error = "IndexingError", message = "sparse_cross_entropy: a label is not one of 3 classes"}
]} {
  func.func private @sparse_cross_entropy_091920bc(%arg0: tensor<5x3xf32>, %arg1: tensor<5xi64>) -> tensor<5xf32> {
    %constant.0xFF800000.f32 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %reduce.arg0.0 = stablehlo.reduce(%arg0 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [1] : (tensor<5x3xf32>, tensor<f32>) -> tensor<5xf32>
    %constant.0xFF800000.5xf32 = stablehlo.constant dense<0xFF800000> : tensor<5xf32>
    %compare.arg0.0 = stablehlo.compare EQ, %reduce.arg0.0, %constant.0xFF800000.5xf32 : (tensor<5xf32>, tensor<5xf32>) -> tensor<5xi1>
    %constant.0.0.5xf32 = stablehlo.constant dense<0.0> : tensor<5xf32>
    %select.arg0.0 = stablehlo.select %compare.arg0.0, %constant.0.0.5xf32, %reduce.arg0.0 : tensor<5xi1>, tensor<5xf32>
    %broadcast_in_dim.arg0.0 = stablehlo.broadcast_in_dim %select.arg0.0, dims = [0] : (tensor<5xf32>) -> tensor<5x3xf32>
    %subtract.arg0.0 = stablehlo.subtract %arg0, %broadcast_in_dim.arg0.0 : tensor<5x3xf32>
    %reshape.arg1.0 = stablehlo.reshape %arg1 : (tensor<5xi64>) -> tensor<5x1xi64>
    %iota.0 = stablehlo.iota dim = 0 : tensor<5xi64>
    %broadcast_in_dim.0 = stablehlo.broadcast_in_dim %iota.0, dims = [0] : (tensor<5xi64>) -> tensor<5x1xi64>
    %broadcast_in_dim.arg1.0 = stablehlo.broadcast_in_dim %broadcast_in_dim.0, dims = [0, 1] : (tensor<5x1xi64>) -> tensor<5x1x1xi64>
    %broadcast_in_dim.arg1.1 = stablehlo.broadcast_in_dim %reshape.arg1.0, dims = [0, 1] : (tensor<5x1xi64>) -> tensor<5x1x1xi64>
    %concatenate.arg1.0 = stablehlo.concatenate %broadcast_in_dim.arg1.0, %broadcast_in_dim.arg1.1, dim = 2 : (tensor<5x1x1xi64>, tensor<5x1x1xi64>) -> tensor<5x1x2xi64>
    %gather.arg1.0 = "stablehlo.gather"(%subtract.arg0.0, %concatenate.arg1.0) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0, 1], start_index_map = [0, 1], index_vector_dim = 2>, slice_sizes = array<i64: 1, 1>}> : (tensor<5x3xf32>, tensor<5x1x2xi64>) -> tensor<5x1xf32>
    %exponential.arg0.0 = stablehlo.exponential %subtract.arg0.0 : tensor<5x3xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.arg0.1 = stablehlo.reduce(%exponential.arg0.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<5x3xf32>, tensor<f32>) -> tensor<5xf32>
    %log.arg0.0 = stablehlo.log %reduce.arg0.1 : tensor<5xf32>
    %reshape.arg1.1 = stablehlo.reshape %gather.arg1.0 : (tensor<5x1xf32>) -> tensor<5xf32>
    %subtract.arg0.1 = stablehlo.subtract %log.arg0.0, %reshape.arg1.1 : tensor<5xf32>
    return %subtract.arg0.1 : tensor<5xf32>
  }
  func.func private @softmax_3d642cac(%arg0: tensor<5x3xf32>) -> tensor<5x3xf32> {
    %constant.0xFF800000.f32 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %reduce.arg0.0 = stablehlo.reduce(%arg0 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [1] : (tensor<5x3xf32>, tensor<f32>) -> tensor<5xf32>
    %constant.0xFF800000.5xf32 = stablehlo.constant dense<0xFF800000> : tensor<5xf32>
    %compare.arg0.0 = stablehlo.compare EQ, %reduce.arg0.0, %constant.0xFF800000.5xf32 : (tensor<5xf32>, tensor<5xf32>) -> tensor<5xi1>
    %constant.0.0.5xf32 = stablehlo.constant dense<0.0> : tensor<5xf32>
    %select.arg0.0 = stablehlo.select %compare.arg0.0, %constant.0.0.5xf32, %reduce.arg0.0 : tensor<5xi1>, tensor<5xf32>
    %broadcast_in_dim.arg0.0 = stablehlo.broadcast_in_dim %select.arg0.0, dims = [0] : (tensor<5xf32>) -> tensor<5x3xf32>
    %subtract.arg0.0 = stablehlo.subtract %arg0, %broadcast_in_dim.arg0.0 : tensor<5x3xf32>
    %exponential.arg0.0 = stablehlo.exponential %subtract.arg0.0 : tensor<5x3xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.arg0.1 = stablehlo.reduce(%exponential.arg0.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<5x3xf32>, tensor<f32>) -> tensor<5xf32>
    %compare.arg0.1 = stablehlo.compare EQ, %reduce.arg0.1, %constant.0.0.5xf32 : (tensor<5xf32>, tensor<5xf32>) -> tensor<5xi1>
    %constant.1.0.5xf32 = stablehlo.constant dense<1.0> : tensor<5xf32>
    %select.arg0.1 = stablehlo.select %compare.arg0.1, %constant.1.0.5xf32, %reduce.arg0.1 : tensor<5xi1>, tensor<5xf32>
    %broadcast_in_dim.arg0.1 = stablehlo.broadcast_in_dim %select.arg0.1, dims = [0] : (tensor<5xf32>) -> tensor<5x3xf32>
    %divide.arg0.0 = stablehlo.divide %exponential.arg0.0, %broadcast_in_dim.arg0.1 : tensor<5x3xf32>
    return %divide.arg0.0 : tensor<5x3xf32>
  }
  func.func private @scale_f39520f3(%arg0: tensor<5x4xf32>, %arg1: tensor<5x4xf32>) -> tensor<5x4xf32> {
    %constant.0.0.5x4xf32 = stablehlo.constant dense<0.0> : tensor<5x4xf32>
    %compare.arg0.0 = stablehlo.compare EQ, %arg0, %constant.0.0.5x4xf32 : (tensor<5x4xf32>, tensor<5x4xf32>) -> tensor<5x4xi1>
    %compare.arg1.0 = stablehlo.compare EQ, %arg1, %constant.0.0.5x4xf32 : (tensor<5x4xf32>, tensor<5x4xf32>) -> tensor<5x4xi1>
    %or.arg1.0 = stablehlo.or %compare.arg0.0, %compare.arg1.0 : tensor<5x4xi1>
    %multiply.arg1.0 = stablehlo.multiply %arg0, %arg1 : tensor<5x4xf32>
    %select.arg1.0 = stablehlo.select %or.arg1.0, %constant.0.0.5x4xf32, %multiply.arg1.0 : tensor<5x4xi1>, tensor<5x4xf32>
    return %select.arg1.0 : tensor<5x4xf32>
  }
  func.func @main(
    %state.layers.0.0: tensor<2x4xf32> {ferrule.name = "state.layers.0.0"},
    %state.layers.0.1: tensor<4xf32> {ferrule.name = "state.layers.0.1"},
    %state.layers.1.0: tensor<4x3xf32> {ferrule.name = "state.layers.1.0"},
    %state.layers.1.1: tensor<3xf32> {ferrule.name = "state.layers.1.1"},
    %state.moments.count: tensor<i32> {ferrule.name = "state.moments.count"},
    %state.moments.mu.0.0: tensor<2x4xf32> {ferrule.name = "state.moments.mu.0.0"},
    %state.moments.mu.0.1: tensor<4xf32> {ferrule.name = "state.moments.mu.0.1"},
    %state.moments.mu.1.0: tensor<4x3xf32> {ferrule.name = "state.moments.mu.1.0"},
    %state.moments.mu.1.1: tensor<3xf32> {ferrule.name = "state.moments.mu.1.1"},
    %state.moments.nu.0.0: tensor<2x4xf32> {ferrule.name = "state.moments.nu.0.0"},
    %state.moments.nu.0.1: tensor<4xf32> {ferrule.name = "state.moments.nu.0.1"},
    %state.moments.nu.1.0: tensor<4x3xf32> {ferrule.name = "state.moments.nu.1.0"},
    %state.moments.nu.1.1: tensor<3xf32> {ferrule.name = "state.moments.nu.1.1"},
    %x: tensor<5x2xf32> {ferrule.name = "x"},
    %labels: tensor<5xi64> {ferrule.name = "labels"},
    %rate: tensor<f32> {ferrule.name = "rate"}
  ) -> (
    tensor<2x4xf32> {ferrule.name = "result.0.layers.0.0"},
    tensor<4xf32> {ferrule.name = "result.0.layers.0.1"},
    tensor<4x3xf32> {ferrule.name = "result.0.layers.1.0"},
    tensor<3xf32> {ferrule.name = "result.0.layers.1.1"},
    tensor<i32> {ferrule.name = "result.0.moments.count"},
    tensor<2x4xf32> {ferrule.name = "result.0.moments.mu.0.0"},
    tensor<4xf32> {ferrule.name = "result.0.moments.mu.0.1"},
    tensor<4x3xf32> {ferrule.name = "result.0.moments.mu.1.0"},
    tensor<3xf32> {ferrule.name = "result.0.moments.mu.1.1"},
    tensor<2x4xf32> {ferrule.name = "result.0.moments.nu.0.0"},
    tensor<4xf32> {ferrule.name = "result.0.moments.nu.0.1"},
    tensor<4x3xf32> {ferrule.name = "result.0.moments.nu.1.0"},
    tensor<3xf32> {ferrule.name = "result.0.moments.nu.1.1"},
    tensor<f32> {ferrule.name = "result.1"},
    tensor<i32> {ferrule.name = "status"}
  ) {
    %dot_general.state.layers.0.0.0 = stablehlo.dot_general %x, %state.layers.0.0, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<5x2xf32>, tensor<2x4xf32>) -> tensor<5x4xf32>
    %broadcast_in_dim.state.layers.0.1.0 = stablehlo.broadcast_in_dim %state.layers.0.1, dims = [1] : (tensor<4xf32>) -> tensor<5x4xf32>
    %add.state.layers.0.1.0 = stablehlo.add %dot_general.state.layers.0.0.0, %broadcast_in_dim.state.layers.0.1.0 : tensor<5x4xf32>
    %tanh.state.layers.0.1.0 = stablehlo.tanh %add.state.layers.0.1.0 : tensor<5x4xf32>
    %multiply.state.layers.0.1.0 = stablehlo.multiply %tanh.state.layers.0.1.0, %tanh.state.layers.0.1.0 : tensor<5x4xf32>
    %constant.1.0.5x4xf32 = stablehlo.constant dense<1.0> : tensor<5x4xf32>
    %subtract_1.state.layers.0.1.0 = stablehlo.subtract %constant.1.0.5x4xf32, %multiply.state.layers.0.1.0 : tensor<5x4xf32>
    %dot_general.state.layers.1.0.0 = stablehlo.dot_general %tanh.state.layers.0.1.0, %state.layers.1.0, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<5x4xf32>, tensor<4x3xf32>) -> tensor<5x3xf32>
    %broadcast_in_dim.state.layers.1.1.0 = stablehlo.broadcast_in_dim %state.layers.1.1, dims = [1] : (tensor<3xf32>) -> tensor<5x3xf32>
    %add.state.layers.1.1.0 = stablehlo.add %dot_general.state.layers.1.0.0, %broadcast_in_dim.state.layers.1.1.0 : tensor<5x3xf32>
    %constant.0.5xi64 = stablehlo.constant dense<0> : tensor<5xi64>
    %compare.labels.0 = stablehlo.compare GE, %labels, %constant.0.5xi64 : (tensor<5xi64>, tensor<5xi64>) -> tensor<5xi1>
    %constant.3.5xi64 = stablehlo.constant dense<3> : tensor<5xi64>
    %compare.labels.1 = stablehlo.compare LT, %labels, %constant.3.5xi64 : (tensor<5xi64>, tensor<5xi64>) -> tensor<5xi1>
    %and.labels.0 = stablehlo.and %compare.labels.0, %compare.labels.1 : tensor<5xi1>
    %constant.true.i1 = stablehlo.constant dense<true> : tensor<i1>
    %reduce.labels.0 = stablehlo.reduce(%and.labels.0 init: %constant.true.i1) applies stablehlo.and across dimensions = [0] : (tensor<5xi1>, tensor<i1>) -> tensor<i1>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
    %select.labels.0 = stablehlo.select %reduce.labels.0, %constant.0.i32, %constant.1.i32 : tensor<i1>, tensor<i32>
    %sparse_cross_entropy.labels.0 = stablehlo.composite "ferrule.sparse_cross_entropy" %add.state.layers.1.1.0, %labels {decomposition = @sparse_cross_entropy_091920bc} : (tensor<5x3xf32>, tensor<5xi64>) -> tensor<5xf32>
    %iota.0 = stablehlo.iota dim = 0 : tensor<3xi64>
    %broadcast_in_dim.0 = stablehlo.broadcast_in_dim %iota.0, dims = [1] : (tensor<3xi64>) -> tensor<5x3xi64>
    %broadcast_in_dim.labels.0 = stablehlo.broadcast_in_dim %labels, dims = [0] : (tensor<5xi64>) -> tensor<5x3xi64>
    %compare.labels.2 = stablehlo.compare EQ, %broadcast_in_dim.0, %broadcast_in_dim.labels.0 : (tensor<5x3xi64>, tensor<5x3xi64>) -> tensor<5x3xi1>
    %softmax.state.layers.1.1.0 = stablehlo.composite "ferrule.softmax" %add.state.layers.1.1.0 {decomposition = @softmax_3d642cac} : (tensor<5x3xf32>) -> tensor<5x3xf32>
    %convert.labels.0 = stablehlo.convert %compare.labels.2 : (tensor<5x3xi1>) -> tensor<5x3xf32>
    %subtract.labels.0 = stablehlo.subtract %softmax.state.layers.1.1.0, %convert.labels.0 : tensor<5x3xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.labels.1 = stablehlo.reduce(%sparse_cross_entropy.labels.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0] : (tensor<5xf32>, tensor<f32>) -> tensor<f32>
    %constant.5.0.f32 = stablehlo.constant dense<5.0> : tensor<f32>
    %divide_5.labels.0 = stablehlo.divide %reduce.labels.1, %constant.5.0.f32 : tensor<f32>
    %constant.0.2.5x3xf32 = stablehlo.constant dense<0.2> : tensor<5x3xf32>
    %multiply_0_2.labels.0 = stablehlo.multiply %constant.0.2.5x3xf32, %subtract.labels.0 : tensor<5x3xf32>
    %reduce.labels.2 = stablehlo.reduce(%multiply_0_2.labels.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0] : (tensor<5x3xf32>, tensor<f32>) -> tensor<3xf32>
    %dot_general.labels.0 = stablehlo.dot_general %tanh.state.layers.0.1.0, %multiply_0_2.labels.0, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<5x4xf32>, tensor<5x3xf32>) -> tensor<4x3xf32>
    %dot_general.state.layers.1.0.1 = stablehlo.dot_general %multiply_0_2.labels.0, %state.layers.1.0, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<5x3xf32>, tensor<4x3xf32>) -> tensor<5x4xf32>
    %scale.state.layers.1.0.0 = stablehlo.composite "ferrule.scale" %dot_general.state.layers.1.0.1, %subtract_1.state.layers.0.1.0 {decomposition = @scale_f39520f3} : (tensor<5x4xf32>, tensor<5x4xf32>) -> tensor<5x4xf32>
    %reduce.state.layers.1.0.0 = stablehlo.reduce(%scale.state.layers.1.0.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0] : (tensor<5x4xf32>, tensor<f32>) -> tensor<4xf32>
    %dot_general.x.0 = stablehlo.dot_general %x, %scale.state.layers.1.0.0, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<5x2xf32>, tensor<5x4xf32>) -> tensor<2x4xf32>
    %add_1.state.moments.count.0 = stablehlo.add %state.moments.count, %constant.1.i32 : tensor<i32>
    %constant.0.9.2x4xf32 = stablehlo.constant dense<0.9> : tensor<2x4xf32>
    %multiply_0_9.state.moments.mu.0.0.0 = stablehlo.multiply %constant.0.9.2x4xf32, %state.moments.mu.0.0 : tensor<2x4xf32>
    %constant.0.1.2x4xf32 = stablehlo.constant dense<0.1> : tensor<2x4xf32>
    %multiply_0_1.x.0 = stablehlo.multiply %constant.0.1.2x4xf32, %dot_general.x.0 : tensor<2x4xf32>
    %add.state.moments.mu.0.0.0 = stablehlo.add %multiply_0_9.state.moments.mu.0.0.0, %multiply_0_1.x.0 : tensor<2x4xf32>
    %constant.0.9.4xf32 = stablehlo.constant dense<0.9> : tensor<4xf32>
    %multiply_0_9.state.moments.mu.0.1.0 = stablehlo.multiply %constant.0.9.4xf32, %state.moments.mu.0.1 : tensor<4xf32>
    %constant.0.1.4xf32 = stablehlo.constant dense<0.1> : tensor<4xf32>
    %multiply_0_1.state.layers.1.0.0 = stablehlo.multiply %constant.0.1.4xf32, %reduce.state.layers.1.0.0 : tensor<4xf32>
    %add.state.moments.mu.0.1.0 = stablehlo.add %multiply_0_9.state.moments.mu.0.1.0, %multiply_0_1.state.layers.1.0.0 : tensor<4xf32>
    %constant.0.9.4x3xf32 = stablehlo.constant dense<0.9> : tensor<4x3xf32>
    %multiply_0_9.state.moments.mu.1.0.0 = stablehlo.multiply %constant.0.9.4x3xf32, %state.moments.mu.1.0 : tensor<4x3xf32>
    %constant.0.1.4x3xf32 = stablehlo.constant dense<0.1> : tensor<4x3xf32>
    %multiply_0_1.labels.0 = stablehlo.multiply %constant.0.1.4x3xf32, %dot_general.labels.0 : tensor<4x3xf32>
    %add.state.moments.mu.1.0.0 = stablehlo.add %multiply_0_9.state.moments.mu.1.0.0, %multiply_0_1.labels.0 : tensor<4x3xf32>
    %constant.0.9.3xf32 = stablehlo.constant dense<0.9> : tensor<3xf32>
    %multiply_0_9.state.moments.mu.1.1.0 = stablehlo.multiply %constant.0.9.3xf32, %state.moments.mu.1.1 : tensor<3xf32>
    %constant.0.1.3xf32 = stablehlo.constant dense<0.1> : tensor<3xf32>
    %multiply_0_1.labels.1 = stablehlo.multiply %constant.0.1.3xf32, %reduce.labels.2 : tensor<3xf32>
    %add.state.moments.mu.1.1.0 = stablehlo.add %multiply_0_9.state.moments.mu.1.1.0, %multiply_0_1.labels.1 : tensor<3xf32>
    %constant.0.999.2x4xf32 = stablehlo.constant dense<0.999> : tensor<2x4xf32>
    %multiply_0_999.state.moments.nu.0.0.0 = stablehlo.multiply %constant.0.999.2x4xf32, %state.moments.nu.0.0 : tensor<2x4xf32>
    %multiply.x.0 = stablehlo.multiply %dot_general.x.0, %dot_general.x.0 : tensor<2x4xf32>
    %constant.0.001.2x4xf32 = stablehlo.constant dense<0.001> : tensor<2x4xf32>
    %multiply_0_001.x.0 = stablehlo.multiply %constant.0.001.2x4xf32, %multiply.x.0 : tensor<2x4xf32>
    %add.state.moments.nu.0.0.0 = stablehlo.add %multiply_0_999.state.moments.nu.0.0.0, %multiply_0_001.x.0 : tensor<2x4xf32>
    %constant.0.999.4xf32 = stablehlo.constant dense<0.999> : tensor<4xf32>
    %multiply_0_999.state.moments.nu.0.1.0 = stablehlo.multiply %constant.0.999.4xf32, %state.moments.nu.0.1 : tensor<4xf32>
    %multiply.state.layers.1.0.0 = stablehlo.multiply %reduce.state.layers.1.0.0, %reduce.state.layers.1.0.0 : tensor<4xf32>
    %constant.0.001.4xf32 = stablehlo.constant dense<0.001> : tensor<4xf32>
    %multiply_0_001.state.layers.1.0.0 = stablehlo.multiply %constant.0.001.4xf32, %multiply.state.layers.1.0.0 : tensor<4xf32>
    %add.state.moments.nu.0.1.0 = stablehlo.add %multiply_0_999.state.moments.nu.0.1.0, %multiply_0_001.state.layers.1.0.0 : tensor<4xf32>
    %constant.0.999.4x3xf32 = stablehlo.constant dense<0.999> : tensor<4x3xf32>
    %multiply_0_999.state.moments.nu.1.0.0 = stablehlo.multiply %constant.0.999.4x3xf32, %state.moments.nu.1.0 : tensor<4x3xf32>
    %multiply.labels.0 = stablehlo.multiply %dot_general.labels.0, %dot_general.labels.0 : tensor<4x3xf32>
    %constant.0.001.4x3xf32 = stablehlo.constant dense<0.001> : tensor<4x3xf32>
    %multiply_0_001.labels.0 = stablehlo.multiply %constant.0.001.4x3xf32, %multiply.labels.0 : tensor<4x3xf32>
    %add.state.moments.nu.1.0.0 = stablehlo.add %multiply_0_999.state.moments.nu.1.0.0, %multiply_0_001.labels.0 : tensor<4x3xf32>
    %constant.0.999.3xf32 = stablehlo.constant dense<0.999> : tensor<3xf32>
    %multiply_0_999.state.moments.nu.1.1.0 = stablehlo.multiply %constant.0.999.3xf32, %state.moments.nu.1.1 : tensor<3xf32>
    %multiply.labels.1 = stablehlo.multiply %reduce.labels.2, %reduce.labels.2 : tensor<3xf32>
    %constant.0.001.3xf32 = stablehlo.constant dense<0.001> : tensor<3xf32>
    %multiply_0_001.labels.1 = stablehlo.multiply %constant.0.001.3xf32, %multiply.labels.1 : tensor<3xf32>
    %add.state.moments.nu.1.1.0 = stablehlo.add %multiply_0_999.state.moments.nu.1.1.0, %multiply_0_001.labels.1 : tensor<3xf32>
    %convert.state.moments.count.0 = stablehlo.convert %add_1.state.moments.count.0 : (tensor<i32>) -> tensor<f32>
    %constant.0.9.f32 = stablehlo.constant dense<0.9> : tensor<f32>
    %power_0_9.state.moments.count.0 = stablehlo.power %constant.0.9.f32, %convert.state.moments.count.0 : tensor<f32>
    %constant.1.0.f32 = stablehlo.constant dense<1.0> : tensor<f32>
    %subtract_1.state.moments.count.0 = stablehlo.subtract %constant.1.0.f32, %power_0_9.state.moments.count.0 : tensor<f32>
    %broadcast_in_dim.state.moments.count.0 = stablehlo.broadcast_in_dim %subtract_1.state.moments.count.0, dims = [] : (tensor<f32>) -> tensor<2x4xf32>
    %divide.state.moments.count.0 = stablehlo.divide %add.state.moments.mu.0.0.0, %broadcast_in_dim.state.moments.count.0 : tensor<2x4xf32>
    %constant.0.999.f32 = stablehlo.constant dense<0.999> : tensor<f32>
    %power_0_999.state.moments.count.0 = stablehlo.power %constant.0.999.f32, %convert.state.moments.count.0 : tensor<f32>
    %subtract_1.state.moments.count.1 = stablehlo.subtract %constant.1.0.f32, %power_0_999.state.moments.count.0 : tensor<f32>
    %broadcast_in_dim.state.moments.count.1 = stablehlo.broadcast_in_dim %subtract_1.state.moments.count.1, dims = [] : (tensor<f32>) -> tensor<2x4xf32>
    %divide.state.moments.count.1 = stablehlo.divide %add.state.moments.nu.0.0.0, %broadcast_in_dim.state.moments.count.1 : tensor<2x4xf32>
    %constant.0.0.2x4xf32 = stablehlo.constant dense<0.0> : tensor<2x4xf32>
    %add_0.state.moments.count.0 = stablehlo.add %divide.state.moments.count.1, %constant.0.0.2x4xf32 : tensor<2x4xf32>
    %sqrt.state.moments.count.0 = stablehlo.sqrt %add_0.state.moments.count.0 : tensor<2x4xf32>
    %constant.1.0e-08.2x4xf32 = stablehlo.constant dense<1.0e-08> : tensor<2x4xf32>
    %add_1_0e-08.state.moments.count.0 = stablehlo.add %sqrt.state.moments.count.0, %constant.1.0e-08.2x4xf32 : tensor<2x4xf32>
    %divide.state.moments.count.2 = stablehlo.divide %divide.state.moments.count.0, %add_1_0e-08.state.moments.count.0 : tensor<2x4xf32>
    %broadcast_in_dim.state.moments.count.2 = stablehlo.broadcast_in_dim %subtract_1.state.moments.count.0, dims = [] : (tensor<f32>) -> tensor<4xf32>
    %divide.state.moments.count.3 = stablehlo.divide %add.state.moments.mu.0.1.0, %broadcast_in_dim.state.moments.count.2 : tensor<4xf32>
    %broadcast_in_dim.state.moments.count.3 = stablehlo.broadcast_in_dim %subtract_1.state.moments.count.1, dims = [] : (tensor<f32>) -> tensor<4xf32>
    %divide.state.moments.count.4 = stablehlo.divide %add.state.moments.nu.0.1.0, %broadcast_in_dim.state.moments.count.3 : tensor<4xf32>
    %constant.0.0.4xf32 = stablehlo.constant dense<0.0> : tensor<4xf32>
    %add_0.state.moments.count.1 = stablehlo.add %divide.state.moments.count.4, %constant.0.0.4xf32 : tensor<4xf32>
    %sqrt.state.moments.count.1 = stablehlo.sqrt %add_0.state.moments.count.1 : tensor<4xf32>
    %constant.1.0e-08.4xf32 = stablehlo.constant dense<1.0e-08> : tensor<4xf32>
    %add_1_0e-08.state.moments.count.1 = stablehlo.add %sqrt.state.moments.count.1, %constant.1.0e-08.4xf32 : tensor<4xf32>
    %divide.state.moments.count.5 = stablehlo.divide %divide.state.moments.count.3, %add_1_0e-08.state.moments.count.1 : tensor<4xf32>
    %broadcast_in_dim.state.moments.count.4 = stablehlo.broadcast_in_dim %subtract_1.state.moments.count.0, dims = [] : (tensor<f32>) -> tensor<4x3xf32>
    %divide.state.moments.mu.1.0.0 = stablehlo.divide %add.state.moments.mu.1.0.0, %broadcast_in_dim.state.moments.count.4 : tensor<4x3xf32>
    %broadcast_in_dim.state.moments.count.5 = stablehlo.broadcast_in_dim %subtract_1.state.moments.count.1, dims = [] : (tensor<f32>) -> tensor<4x3xf32>
    %divide.state.moments.nu.1.0.0 = stablehlo.divide %add.state.moments.nu.1.0.0, %broadcast_in_dim.state.moments.count.5 : tensor<4x3xf32>
    %constant.0.0.4x3xf32 = stablehlo.constant dense<0.0> : tensor<4x3xf32>
    %add_0.state.moments.nu.1.0.0 = stablehlo.add %divide.state.moments.nu.1.0.0, %constant.0.0.4x3xf32 : tensor<4x3xf32>
    %sqrt.state.moments.nu.1.0.0 = stablehlo.sqrt %add_0.state.moments.nu.1.0.0 : tensor<4x3xf32>
    %constant.1.0e-08.4x3xf32 = stablehlo.constant dense<1.0e-08> : tensor<4x3xf32>
    %add_1_0e-08.state.moments.nu.1.0.0 = stablehlo.add %sqrt.state.moments.nu.1.0.0, %constant.1.0e-08.4x3xf32 : tensor<4x3xf32>
    %divide.state.moments.nu.1.0.1 = stablehlo.divide %divide.state.moments.mu.1.0.0, %add_1_0e-08.state.moments.nu.1.0.0 : tensor<4x3xf32>
    %broadcast_in_dim.state.moments.count.6 = stablehlo.broadcast_in_dim %subtract_1.state.moments.count.0, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %divide.state.moments.mu.1.1.0 = stablehlo.divide %add.state.moments.mu.1.1.0, %broadcast_in_dim.state.moments.count.6 : tensor<3xf32>
    %broadcast_in_dim.state.moments.count.7 = stablehlo.broadcast_in_dim %subtract_1.state.moments.count.1, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %divide.state.moments.nu.1.1.0 = stablehlo.divide %add.state.moments.nu.1.1.0, %broadcast_in_dim.state.moments.count.7 : tensor<3xf32>
    %constant.0.0.3xf32 = stablehlo.constant dense<0.0> : tensor<3xf32>
    %add_0.state.moments.nu.1.1.0 = stablehlo.add %divide.state.moments.nu.1.1.0, %constant.0.0.3xf32 : tensor<3xf32>
    %sqrt.state.moments.nu.1.1.0 = stablehlo.sqrt %add_0.state.moments.nu.1.1.0 : tensor<3xf32>
    %constant.1.0e-08.3xf32 = stablehlo.constant dense<1.0e-08> : tensor<3xf32>
    %add_1_0e-08.state.moments.nu.1.1.0 = stablehlo.add %sqrt.state.moments.nu.1.1.0, %constant.1.0e-08.3xf32 : tensor<3xf32>
    %divide.state.moments.nu.1.1.1 = stablehlo.divide %divide.state.moments.mu.1.1.0, %add_1_0e-08.state.moments.nu.1.1.0 : tensor<3xf32>
    %negate.rate.0 = stablehlo.negate %rate : tensor<f32>
    %broadcast_in_dim.rate.0 = stablehlo.broadcast_in_dim %negate.rate.0, dims = [] : (tensor<f32>) -> tensor<2x4xf32>
    %multiply.rate.0 = stablehlo.multiply %broadcast_in_dim.rate.0, %divide.state.moments.count.2 : tensor<2x4xf32>
    %broadcast_in_dim.rate.1 = stablehlo.broadcast_in_dim %negate.rate.0, dims = [] : (tensor<f32>) -> tensor<4xf32>
    %multiply.rate.1 = stablehlo.multiply %broadcast_in_dim.rate.1, %divide.state.moments.count.5 : tensor<4xf32>
    %broadcast_in_dim.rate.2 = stablehlo.broadcast_in_dim %negate.rate.0, dims = [] : (tensor<f32>) -> tensor<4x3xf32>
    %multiply.rate.2 = stablehlo.multiply %broadcast_in_dim.rate.2, %divide.state.moments.nu.1.0.1 : tensor<4x3xf32>
    %broadcast_in_dim.rate.3 = stablehlo.broadcast_in_dim %negate.rate.0, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %multiply.rate.3 = stablehlo.multiply %broadcast_in_dim.rate.3, %divide.state.moments.nu.1.1.1 : tensor<3xf32>
    %add.state.layers.0.0.0 = stablehlo.add %state.layers.0.0, %multiply.rate.0 : tensor<2x4xf32>
    %add.state.layers.0.1.1 = stablehlo.add %state.layers.0.1, %multiply.rate.1 : tensor<4xf32>
    %add.state.layers.1.0.0 = stablehlo.add %state.layers.1.0, %multiply.rate.2 : tensor<4x3xf32>
    %add.state.layers.1.1.1 = stablehlo.add %state.layers.1.1, %multiply.rate.3 : tensor<3xf32>
    return %add.state.layers.0.0.0, %add.state.layers.0.1.1, %add.state.layers.1.0.0, %add.state.layers.1.1.1, %add_1.state.moments.count.0, %add.state.moments.mu.0.0.0, %add.state.moments.mu.0.1.0, %add.state.moments.mu.1.0.0, %add.state.moments.mu.1.1.0, %add.state.moments.nu.0.0.0, %add.state.moments.nu.0.1.0, %add.state.moments.nu.1.0.0, %add.state.moments.nu.1.1.0, %divide_5.labels.0, %select.labels.0 : tensor<2x4xf32>, tensor<4xf32>, tensor<4x3xf32>, tensor<3xf32>, tensor<i32>, tensor<2x4xf32>, tensor<4xf32>, tensor<4x3xf32>, tensor<3xf32>, tensor<2x4xf32>, tensor<4xf32>, tensor<4x3xf32>, tensor<3xf32>, tensor<f32>, tensor<i32>
  }
}
