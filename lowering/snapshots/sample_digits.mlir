module attributes {ferrule.version = 1, ferrule.checks = [
  {error = "IndexingError", message = "an index is out of bounds for axis 1 with size 10"}
]} {
  func.func private @scale_355f007c(%arg0: tensor<4x10xf32>, %arg1: tensor<4x10xf32>) -> tensor<4x10xf32> {
    %constant.0.0.4x10xf32 = stablehlo.constant dense<0.0> : tensor<4x10xf32>
    %compare.arg0.0 = stablehlo.compare EQ, %arg0, %constant.0.0.4x10xf32 : (tensor<4x10xf32>, tensor<4x10xf32>) -> tensor<4x10xi1>
    %compare.arg1.0 = stablehlo.compare EQ, %arg1, %constant.0.0.4x10xf32 : (tensor<4x10xf32>, tensor<4x10xf32>) -> tensor<4x10xi1>
    %or.arg1.0 = stablehlo.or %compare.arg0.0, %compare.arg1.0 : tensor<4x10xi1>
    %multiply.arg1.0 = stablehlo.multiply %arg0, %arg1 : tensor<4x10xf32>
    %select.arg1.0 = stablehlo.select %or.arg1.0, %constant.0.0.4x10xf32, %multiply.arg1.0 : tensor<4x10xi1>, tensor<4x10xf32>
    return %select.arg1.0 : tensor<4x10xf32>
  }
  func.func private @scale_2e098785(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
    %constant.0.0.4xf32 = stablehlo.constant dense<0.0> : tensor<4xf32>
    %compare.arg0.0 = stablehlo.compare EQ, %arg0, %constant.0.0.4xf32 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    %compare.arg1.0 = stablehlo.compare EQ, %arg1, %constant.0.0.4xf32 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    %or.arg1.0 = stablehlo.or %compare.arg0.0, %compare.arg1.0 : tensor<4xi1>
    %multiply.arg1.0 = stablehlo.multiply %arg0, %arg1 : tensor<4xf32>
    %select.arg1.0 = stablehlo.select %or.arg1.0, %constant.0.0.4xf32, %multiply.arg1.0 : tensor<4xi1>, tensor<4xf32>
    return %select.arg1.0 : tensor<4xf32>
  }
  func.func private @scale_769c7008(%arg0: tensor<4x96xf32>, %arg1: tensor<4x96xf32>) -> tensor<4x96xf32> {
    %constant.0.0.4x96xf32 = stablehlo.constant dense<0.0> : tensor<4x96xf32>
    %compare.arg0.0 = stablehlo.compare EQ, %arg0, %constant.0.0.4x96xf32 : (tensor<4x96xf32>, tensor<4x96xf32>) -> tensor<4x96xi1>
    %compare.arg1.0 = stablehlo.compare EQ, %arg1, %constant.0.0.4x96xf32 : (tensor<4x96xf32>, tensor<4x96xf32>) -> tensor<4x96xi1>
    %or.arg1.0 = stablehlo.or %compare.arg0.0, %compare.arg1.0 : tensor<4x96xi1>
    %multiply.arg1.0 = stablehlo.multiply %arg0, %arg1 : tensor<4x96xf32>
    %select.arg1.0 = stablehlo.select %or.arg1.0, %constant.0.0.4x96xf32, %multiply.arg1.0 : tensor<4x96xi1>, tensor<4x96xf32>
    return %select.arg1.0 : tensor<4x96xf32>
  }
  func.func @main(
    %weights.bias: tensor<96xf32> {ferrule.name = "weights.bias"},
    %weights.input: tensor<8x96xf32> {ferrule.name = "weights.input"},
    %weights.output: tensor<96x10xf32> {ferrule.name = "weights.output"},
    %weights.recurrent: tensor<96x96xf32> {ferrule.name = "weights.recurrent"},
    %state.count: tensor<i32> {ferrule.name = "state.count"},
    %state.trace.bias: tensor<96xf32> {ferrule.name = "state.trace.bias"},
    %state.trace.input: tensor<8x96xf32> {ferrule.name = "state.trace.input"},
    %state.trace.output: tensor<96x10xf32> {ferrule.name = "state.trace.output"},
    %state.trace.recurrent: tensor<96x96xf32> {ferrule.name = "state.trace.recurrent"},
    %images: tensor<4x8x8xf32> {ferrule.name = "images"},
    %labels: tensor<4xi64> {ferrule.name = "labels"},
    %rate: tensor<f32> {ferrule.name = "rate"}
  ) -> (
    tensor<96xf32> {ferrule.name = "result.0.bias"},
    tensor<8x96xf32> {ferrule.name = "result.0.input"},
    tensor<96x10xf32> {ferrule.name = "result.0.output"},
    tensor<96x96xf32> {ferrule.name = "result.0.recurrent"},
    tensor<i32> {ferrule.name = "result.1.count"},
    tensor<96xf32> {ferrule.name = "result.1.trace.bias"},
    tensor<8x96xf32> {ferrule.name = "result.1.trace.input"},
    tensor<96x10xf32> {ferrule.name = "result.1.trace.output"},
    tensor<96x96xf32> {ferrule.name = "result.1.trace.recurrent"},
    tensor<f32> {ferrule.name = "result.2"},
    tensor<i32> {ferrule.name = "status"}
  ) {
    %transpose.images.0 = stablehlo.transpose %images, dims = [1, 0, 2] : (tensor<4x8x8xf32>) -> tensor<8x4x8xf32>
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %constant.0.0.4x96xf32 = stablehlo.constant dense<0.0> : tensor<4x96xf32>
    %constant.0.0.8x4x96xf32 = stablehlo.constant dense<0.0> : tensor<8x4x96xf32>
    %while.images.0, %while.images.1, %while.images.2, %while.images.3 = stablehlo.while(%carry.images.0 = %constant.0.i64, %carry.images.1 = %constant.0.0.4x96xf32, %carry.images.2 = %constant.0.0.8x4x96xf32, %carry.images.3 = %constant.0.0.8x4x96xf32) : tensor<i64>, tensor<4x96xf32>, tensor<8x4x96xf32>, tensor<8x4x96xf32>
    cond {
      %constant.8.i64 = stablehlo.constant dense<8> : tensor<i64>
      %compare.images.0 = stablehlo.compare LT, %carry.images.0, %constant.8.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.images.0 : tensor<i1>
    } do {
      %dynamic_slice.images.0 = stablehlo.dynamic_slice %transpose.images.0, %carry.images.0, %constant.0.i64, %constant.0.i64, sizes = [1, 4, 8] : (tensor<8x4x8xf32>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<1x4x8xf32>
      %reshape.images.0 = stablehlo.reshape %dynamic_slice.images.0 : (tensor<1x4x8xf32>) -> tensor<4x8xf32>
      %dot_general.weights.recurrent.0 = stablehlo.dot_general %carry.images.1, %weights.recurrent, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<4x96xf32>, tensor<96x96xf32>) -> tensor<4x96xf32>
      %dot_general.weights.input.0 = stablehlo.dot_general %reshape.images.0, %weights.input, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<4x8xf32>, tensor<8x96xf32>) -> tensor<4x96xf32>
      %add.weights.input.0 = stablehlo.add %dot_general.weights.recurrent.0, %dot_general.weights.input.0 : tensor<4x96xf32>
      %broadcast_in_dim.weights.bias.0 = stablehlo.broadcast_in_dim %weights.bias, dims = [1] : (tensor<96xf32>) -> tensor<4x96xf32>
      %add.weights.bias.0 = stablehlo.add %add.weights.input.0, %broadcast_in_dim.weights.bias.0 : tensor<4x96xf32>
      %tanh.weights.bias.0 = stablehlo.tanh %add.weights.bias.0 : tensor<4x96xf32>
      %multiply.weights.bias.0 = stablehlo.multiply %tanh.weights.bias.0, %tanh.weights.bias.0 : tensor<4x96xf32>
      %constant.1.0.4x96xf32 = stablehlo.constant dense<1.0> : tensor<4x96xf32>
      %subtract_1.weights.bias.0 = stablehlo.subtract %constant.1.0.4x96xf32, %multiply.weights.bias.0 : tensor<4x96xf32>
      %broadcast_in_dim.images.0 = stablehlo.broadcast_in_dim %carry.images.1, dims = [1, 2] : (tensor<4x96xf32>) -> tensor<1x4x96xf32>
      %dynamic_update_slice.images.0 = stablehlo.dynamic_update_slice %carry.images.2, %broadcast_in_dim.images.0, %carry.images.0, %constant.0.i64, %constant.0.i64 : (tensor<8x4x96xf32>, tensor<1x4x96xf32>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<8x4x96xf32>
      %broadcast_in_dim.weights.bias.1 = stablehlo.broadcast_in_dim %subtract_1.weights.bias.0, dims = [1, 2] : (tensor<4x96xf32>) -> tensor<1x4x96xf32>
      %dynamic_update_slice.images.1 = stablehlo.dynamic_update_slice %carry.images.3, %broadcast_in_dim.weights.bias.1, %carry.images.0, %constant.0.i64, %constant.0.i64 : (tensor<8x4x96xf32>, tensor<1x4x96xf32>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<8x4x96xf32>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.images.0 = stablehlo.add %carry.images.0, %constant.1.i64 : tensor<i64>
      stablehlo.return %add_1.images.0, %tanh.weights.bias.0, %dynamic_update_slice.images.0, %dynamic_update_slice.images.1 : tensor<i64>, tensor<4x96xf32>, tensor<8x4x96xf32>, tensor<8x4x96xf32>
    }
    %dot_general.weights.output.0 = stablehlo.dot_general %while.images.1, %weights.output, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<4x96xf32>, tensor<96x10xf32>) -> tensor<4x10xf32>
    %constant.0xFF800000.f32 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %reduce.weights.output.0 = stablehlo.reduce(%dot_general.weights.output.0 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [1] : (tensor<4x10xf32>, tensor<f32>) -> tensor<4xf32>
    %broadcast_in_dim.weights.output.0 = stablehlo.broadcast_in_dim %reduce.weights.output.0, dims = [0] : (tensor<4xf32>) -> tensor<4x10xf32>
    %compare.weights.output.0 = stablehlo.compare EQ, %dot_general.weights.output.0, %broadcast_in_dim.weights.output.0 : (tensor<4x10xf32>, tensor<4x10xf32>) -> tensor<4x10xi1>
    %convert.weights.output.0 = stablehlo.convert %compare.weights.output.0 : (tensor<4x10xi1>) -> tensor<4x10xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.weights.output.1 = stablehlo.reduce(%convert.weights.output.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<4x10xf32>, tensor<f32>) -> tensor<4xf32>
    %constant.1.0.4xf32 = stablehlo.constant dense<1.0> : tensor<4xf32>
    %divide_1.weights.output.0 = stablehlo.divide %constant.1.0.4xf32, %reduce.weights.output.1 : tensor<4xf32>
    %broadcast_in_dim.weights.output.1 = stablehlo.broadcast_in_dim %reduce.weights.output.0, dims = [0] : (tensor<4xf32>) -> tensor<4x1xf32>
    %reshape.weights.output.0 = stablehlo.reshape %broadcast_in_dim.weights.output.1 : (tensor<4x1xf32>) -> tensor<4xf32>
    %broadcast_in_dim.weights.output.2 = stablehlo.broadcast_in_dim %reshape.weights.output.0, dims = [0] : (tensor<4xf32>) -> tensor<4x10xf32>
    %subtract.weights.output.0 = stablehlo.subtract %dot_general.weights.output.0, %broadcast_in_dim.weights.output.2 : tensor<4x10xf32>
    %exponential.weights.output.0 = stablehlo.exponential %subtract.weights.output.0 : tensor<4x10xf32>
    %reduce.weights.output.2 = stablehlo.reduce(%exponential.weights.output.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<4x10xf32>, tensor<f32>) -> tensor<4xf32>
    %log.weights.output.0 = stablehlo.log %reduce.weights.output.2 : tensor<4xf32>
    %divide_1.weights.output.1 = stablehlo.divide %constant.1.0.4xf32, %reduce.weights.output.2 : tensor<4xf32>
    %constant.0.4xi64 = stablehlo.constant dense<0> : tensor<4xi64>
    %compare.labels.0 = stablehlo.compare LT, %labels, %constant.0.4xi64 : (tensor<4xi64>, tensor<4xi64>) -> tensor<4xi1>
    %constant.10.4xi64 = stablehlo.constant dense<10> : tensor<4xi64>
    %add_10.labels.0 = stablehlo.add %labels, %constant.10.4xi64 : tensor<4xi64>
    %select.labels.0 = stablehlo.select %compare.labels.0, %add_10.labels.0, %labels : tensor<4xi1>, tensor<4xi64>
    %compare.labels.1 = stablehlo.compare GE, %select.labels.0, %constant.0.4xi64 : (tensor<4xi64>, tensor<4xi64>) -> tensor<4xi1>
    %compare.labels.2 = stablehlo.compare LT, %select.labels.0, %constant.10.4xi64 : (tensor<4xi64>, tensor<4xi64>) -> tensor<4xi1>
    %and.labels.0 = stablehlo.and %compare.labels.1, %compare.labels.2 : tensor<4xi1>
    %constant.true.i1 = stablehlo.constant dense<true> : tensor<i1>
    %reduce.labels.0 = stablehlo.reduce(%and.labels.0 init: %constant.true.i1) applies stablehlo.and across dimensions = [0] : (tensor<4xi1>, tensor<i1>) -> tensor<i1>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
    %select.labels.1 = stablehlo.select %reduce.labels.0, %constant.0.i32, %constant.1.i32 : tensor<i1>, tensor<i32>
    %constant.67e9e248.4xi64 = stablehlo.constant dense<[0, 1, 2, 3]> : tensor<4xi64>
    %broadcast_in_dim.labels.0 = stablehlo.broadcast_in_dim %constant.67e9e248.4xi64, dims = [0] : (tensor<4xi64>) -> tensor<4x1xi64>
    %broadcast_in_dim.labels.1 = stablehlo.broadcast_in_dim %select.labels.0, dims = [0] : (tensor<4xi64>) -> tensor<4x1xi64>
    %concatenate.labels.0 = stablehlo.concatenate %broadcast_in_dim.labels.0, %broadcast_in_dim.labels.1, dim = 1 : (tensor<4x1xi64>, tensor<4x1xi64>) -> tensor<4x2xi64>
    %gather.labels.0 = "stablehlo.gather"(%subtract.weights.output.0, %concatenate.labels.0) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0, 1], start_index_map = [0, 1], index_vector_dim = 1>, slice_sizes = array<i64: 1, 1>}> : (tensor<4x10xf32>, tensor<4x2xi64>) -> tensor<4xf32>
    %subtract.labels.0 = stablehlo.subtract %log.weights.output.0, %gather.labels.0 : tensor<4xf32>
    %reduce.labels.1 = stablehlo.reduce(%subtract.labels.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
    %constant.4.0.f32 = stablehlo.constant dense<4.0> : tensor<f32>
    %divide_4.labels.0 = stablehlo.divide %reduce.labels.1, %constant.4.0.f32 : tensor<f32>
    %maximum_0.labels.0 = stablehlo.maximum %select.labels.0, %constant.0.4xi64 : tensor<4xi64>
    %constant.9.4xi64 = stablehlo.constant dense<9> : tensor<4xi64>
    %minimum_9.labels.0 = stablehlo.minimum %maximum_0.labels.0, %constant.9.4xi64 : tensor<4xi64>
    %broadcast_in_dim.labels.2 = stablehlo.broadcast_in_dim %constant.67e9e248.4xi64, dims = [0] : (tensor<4xi64>) -> tensor<4x1xi64>
    %broadcast_in_dim.labels.3 = stablehlo.broadcast_in_dim %minimum_9.labels.0, dims = [0] : (tensor<4xi64>) -> tensor<4x1xi64>
    %concatenate.labels.1 = stablehlo.concatenate %broadcast_in_dim.labels.2, %broadcast_in_dim.labels.3, dim = 1 : (tensor<4x1xi64>, tensor<4x1xi64>) -> tensor<4x2xi64>
    %constant.0.0.4x10xf32 = stablehlo.constant dense<0.0> : tensor<4x10xf32>
    %constant.-0.25.4xf32 = stablehlo.constant dense<-0.25> : tensor<4xf32>
    %scatter.labels.0 = "stablehlo.scatter"(%constant.0.0.4x10xf32, %concatenate.labels.1, %constant.-0.25.4xf32) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0, 1], scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 1>}> ({
    ^bb0(%old.labels.0: tensor<f32>, %new.labels.0: tensor<f32>):
      %add.labels.0 = stablehlo.add %old.labels.0, %new.labels.0 : tensor<f32>
      stablehlo.return %add.labels.0 : tensor<f32>
    }) : (tensor<4x10xf32>, tensor<4x2xi64>, tensor<4xf32>) -> tensor<4x10xf32>
    %constant.0.25.4xf32 = stablehlo.constant dense<0.25> : tensor<4xf32>
    %multiply_0_25.weights.output.0 = stablehlo.multiply %constant.0.25.4xf32, %divide_1.weights.output.1 : tensor<4xf32>
    %broadcast_in_dim.weights.output.3 = stablehlo.broadcast_in_dim %multiply_0_25.weights.output.0, dims = [0] : (tensor<4xf32>) -> tensor<4x10xf32>
    %scale.weights.output.0 = stablehlo.composite "ferrule.scale" %broadcast_in_dim.weights.output.3, %exponential.weights.output.0 {decomposition = @scale_355f007c} : (tensor<4x10xf32>, tensor<4x10xf32>) -> tensor<4x10xf32>
    %add.labels.1 = stablehlo.add %scatter.labels.0, %scale.weights.output.0 : tensor<4x10xf32>
    %negate.labels.0 = stablehlo.negate %add.labels.1 : tensor<4x10xf32>
    %reduce.labels.2 = stablehlo.reduce(%negate.labels.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<4x10xf32>, tensor<f32>) -> tensor<4xf32>
    %scale.labels.0 = stablehlo.composite "ferrule.scale" %reduce.labels.2, %divide_1.weights.output.0 {decomposition = @scale_2e098785} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %broadcast_in_dim.labels.4 = stablehlo.broadcast_in_dim %scale.labels.0, dims = [0] : (tensor<4xf32>) -> tensor<4x10xf32>
    %scale.labels.1 = stablehlo.composite "ferrule.scale" %broadcast_in_dim.labels.4, %convert.weights.output.0 {decomposition = @scale_355f007c} : (tensor<4x10xf32>, tensor<4x10xf32>) -> tensor<4x10xf32>
    %add.labels.2 = stablehlo.add %add.labels.1, %scale.labels.1 : tensor<4x10xf32>
    %dot_general.labels.0 = stablehlo.dot_general %while.images.1, %add.labels.2, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<4x96xf32>, tensor<4x10xf32>) -> tensor<96x10xf32>
    %dot_general.weights.output.1 = stablehlo.dot_general %add.labels.2, %weights.output, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<4x10xf32>, tensor<96x10xf32>) -> tensor<4x96xf32>
    %constant.0.0.96x96xf32 = stablehlo.constant dense<0.0> : tensor<96x96xf32>
    %constant.0.0.8x96xf32 = stablehlo.constant dense<0.0> : tensor<8x96xf32>
    %constant.0.0.96xf32 = stablehlo.constant dense<0.0> : tensor<96xf32>
    %while.images.4, %while.weights.output.0, %while.images.5, %while.images.6, %while.images.7 = stablehlo.while(%carry.images.4 = %constant.0.i64, %carry.weights.output.0 = %dot_general.weights.output.1, %carry.images.5 = %constant.0.0.96x96xf32, %carry.images.6 = %constant.0.0.8x96xf32, %carry.images.7 = %constant.0.0.96xf32) : tensor<i64>, tensor<4x96xf32>, tensor<96x96xf32>, tensor<8x96xf32>, tensor<96xf32>
    cond {
      %constant.8.i64 = stablehlo.constant dense<8> : tensor<i64>
      %compare.images.1 = stablehlo.compare LT, %carry.images.4, %constant.8.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.images.1 : tensor<i1>
    } do {
      %constant.7.i64 = stablehlo.constant dense<7> : tensor<i64>
      %subtract_7.images.0 = stablehlo.subtract %constant.7.i64, %carry.images.4 : tensor<i64>
      %dynamic_slice.images.1 = stablehlo.dynamic_slice %while.images.2, %subtract_7.images.0, %constant.0.i64, %constant.0.i64, sizes = [1, 4, 96] : (tensor<8x4x96xf32>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<1x4x96xf32>
      %reshape.images.1 = stablehlo.reshape %dynamic_slice.images.1 : (tensor<1x4x96xf32>) -> tensor<4x96xf32>
      %dynamic_slice.images.2 = stablehlo.dynamic_slice %transpose.images.0, %subtract_7.images.0, %constant.0.i64, %constant.0.i64, sizes = [1, 4, 8] : (tensor<8x4x8xf32>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<1x4x8xf32>
      %reshape.images.2 = stablehlo.reshape %dynamic_slice.images.2 : (tensor<1x4x8xf32>) -> tensor<4x8xf32>
      %dynamic_slice.images.3 = stablehlo.dynamic_slice %while.images.3, %subtract_7.images.0, %constant.0.i64, %constant.0.i64, sizes = [1, 4, 96] : (tensor<8x4x96xf32>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<1x4x96xf32>
      %reshape.images.3 = stablehlo.reshape %dynamic_slice.images.3 : (tensor<1x4x96xf32>) -> tensor<4x96xf32>
      %scale.images.0 = stablehlo.composite "ferrule.scale" %carry.weights.output.0, %reshape.images.3 {decomposition = @scale_769c7008} : (tensor<4x96xf32>, tensor<4x96xf32>) -> tensor<4x96xf32>
      %reduce.images.0 = stablehlo.reduce(%scale.images.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0] : (tensor<4x96xf32>, tensor<f32>) -> tensor<96xf32>
      %dot_general.images.0 = stablehlo.dot_general %reshape.images.2, %scale.images.0, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<4x8xf32>, tensor<4x96xf32>) -> tensor<8x96xf32>
      %dot_general.images.1 = stablehlo.dot_general %reshape.images.1, %scale.images.0, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<4x96xf32>, tensor<4x96xf32>) -> tensor<96x96xf32>
      %dot_general.weights.recurrent.1 = stablehlo.dot_general %scale.images.0, %weights.recurrent, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<4x96xf32>, tensor<96x96xf32>) -> tensor<4x96xf32>
      %add.images.0 = stablehlo.add %carry.images.5, %dot_general.images.1 : tensor<96x96xf32>
      %add.images.1 = stablehlo.add %carry.images.6, %dot_general.images.0 : tensor<8x96xf32>
      %add.images.2 = stablehlo.add %carry.images.7, %reduce.images.0 : tensor<96xf32>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.images.1 = stablehlo.add %carry.images.4, %constant.1.i64 : tensor<i64>
      stablehlo.return %add_1.images.1, %dot_general.weights.recurrent.1, %add.images.0, %add.images.1, %add.images.2 : tensor<i64>, tensor<4x96xf32>, tensor<96x96xf32>, tensor<8x96xf32>, tensor<96xf32>
    }
    %constant.0.9.96xf32 = stablehlo.constant dense<0.9> : tensor<96xf32>
    %multiply_0_9.state.trace.bias.0 = stablehlo.multiply %constant.0.9.96xf32, %state.trace.bias : tensor<96xf32>
    %add.state.trace.bias.0 = stablehlo.add %while.images.7, %multiply_0_9.state.trace.bias.0 : tensor<96xf32>
    %constant.0.9.8x96xf32 = stablehlo.constant dense<0.9> : tensor<8x96xf32>
    %multiply_0_9.state.trace.input.0 = stablehlo.multiply %constant.0.9.8x96xf32, %state.trace.input : tensor<8x96xf32>
    %add.state.trace.input.0 = stablehlo.add %while.images.6, %multiply_0_9.state.trace.input.0 : tensor<8x96xf32>
    %constant.0.9.96x10xf32 = stablehlo.constant dense<0.9> : tensor<96x10xf32>
    %multiply_0_9.state.trace.output.0 = stablehlo.multiply %constant.0.9.96x10xf32, %state.trace.output : tensor<96x10xf32>
    %add.state.trace.output.0 = stablehlo.add %dot_general.labels.0, %multiply_0_9.state.trace.output.0 : tensor<96x10xf32>
    %constant.0.9.96x96xf32 = stablehlo.constant dense<0.9> : tensor<96x96xf32>
    %multiply_0_9.state.trace.recurrent.0 = stablehlo.multiply %constant.0.9.96x96xf32, %state.trace.recurrent : tensor<96x96xf32>
    %add.state.trace.recurrent.0 = stablehlo.add %while.images.5, %multiply_0_9.state.trace.recurrent.0 : tensor<96x96xf32>
    %negate.rate.0 = stablehlo.negate %rate : tensor<f32>
    %broadcast_in_dim.rate.0 = stablehlo.broadcast_in_dim %negate.rate.0, dims = [] : (tensor<f32>) -> tensor<96xf32>
    %multiply.rate.0 = stablehlo.multiply %broadcast_in_dim.rate.0, %add.state.trace.bias.0 : tensor<96xf32>
    %broadcast_in_dim.rate.1 = stablehlo.broadcast_in_dim %negate.rate.0, dims = [] : (tensor<f32>) -> tensor<8x96xf32>
    %multiply.rate.1 = stablehlo.multiply %broadcast_in_dim.rate.1, %add.state.trace.input.0 : tensor<8x96xf32>
    %broadcast_in_dim.rate.2 = stablehlo.broadcast_in_dim %negate.rate.0, dims = [] : (tensor<f32>) -> tensor<96x10xf32>
    %multiply.rate.2 = stablehlo.multiply %broadcast_in_dim.rate.2, %add.state.trace.output.0 : tensor<96x10xf32>
    %broadcast_in_dim.rate.3 = stablehlo.broadcast_in_dim %negate.rate.0, dims = [] : (tensor<f32>) -> tensor<96x96xf32>
    %multiply.rate.3 = stablehlo.multiply %broadcast_in_dim.rate.3, %add.state.trace.recurrent.0 : tensor<96x96xf32>
    %add_1.state.count.0 = stablehlo.add %state.count, %constant.1.i32 : tensor<i32>
    %add.weights.bias.1 = stablehlo.add %weights.bias, %multiply.rate.0 : tensor<96xf32>
    %add.weights.input.1 = stablehlo.add %weights.input, %multiply.rate.1 : tensor<8x96xf32>
    %add.weights.output.0 = stablehlo.add %weights.output, %multiply.rate.2 : tensor<96x10xf32>
    %add.rate.0 = stablehlo.add %weights.recurrent, %multiply.rate.3 : tensor<96x96xf32>
    return %add.weights.bias.1, %add.weights.input.1, %add.weights.output.0, %add.rate.0, %add_1.state.count.0, %add.state.trace.bias.0, %add.state.trace.input.0, %add.state.trace.output.0, %add.state.trace.recurrent.0, %divide_4.labels.0, %select.labels.1 : tensor<96xf32>, tensor<8x96xf32>, tensor<96x10xf32>, tensor<96x96xf32>, tensor<i32>, tensor<96xf32>, tensor<8x96xf32>, tensor<96x10xf32>, tensor<96x96xf32>, tensor<f32>, tensor<i32>
  }
}
