module attributes {ferrule.checks = [
  {error = "IndexingError", message = "an index is out of bounds for axis 1 with size 10"}
]} {
  func.func @main(
    %weights.bias: tensor<96xf32> {ferrule.name = "weights.bias"},
    %weights.input: tensor<8x96xf32> {ferrule.name = "weights.input"},
    %weights.output: tensor<96x10xf32> {ferrule.name = "weights.output"},
    %weights.recurrent: tensor<96x96xf32> {ferrule.name = "weights.recurrent"},
    %velocity.bias: tensor<96xf32> {ferrule.name = "velocity.bias"},
    %velocity.input: tensor<8x96xf32> {ferrule.name = "velocity.input"},
    %velocity.output: tensor<96x10xf32> {ferrule.name = "velocity.output"},
    %velocity.recurrent: tensor<96x96xf32> {ferrule.name = "velocity.recurrent"},
    %images: tensor<4x8x8xf32> {ferrule.name = "images"},
    %labels: tensor<4xi64> {ferrule.name = "labels"},
    %rate: tensor<f32> {ferrule.name = "rate"}
  ) -> (
    tensor<96xf32> {ferrule.name = "result.0.bias"},
    tensor<8x96xf32> {ferrule.name = "result.0.input"},
    tensor<96x10xf32> {ferrule.name = "result.0.output"},
    tensor<96x96xf32> {ferrule.name = "result.0.recurrent"},
    tensor<96xf32> {ferrule.name = "result.1.bias"},
    tensor<8x96xf32> {ferrule.name = "result.1.input"},
    tensor<96x10xf32> {ferrule.name = "result.1.output"},
    tensor<96x96xf32> {ferrule.name = "result.1.recurrent"},
    tensor<f32> {ferrule.name = "result.2"},
    tensor<i32> {ferrule.name = "status"}
  ) {
    %transpose.images.0 = stablehlo.transpose %images, dims = [1, 0, 2] : (tensor<4x8x8xf32>) -> tensor<8x4x8xf32>
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %constant.0.0.4x96xf32 = stablehlo.constant dense<0.0> : tensor<4x96xf32>
    %constant.0.0.8x4x96xf32 = stablehlo.constant dense<0.0> : tensor<8x4x96xf32>
    %while.weights.recurrent.0, %while.weights.recurrent.1, %while.weights.recurrent.2, %while.weights.recurrent.3 = stablehlo.while(%carry.weights.recurrent.0 = %constant.0.i64, %carry.weights.recurrent.1 = %constant.0.0.4x96xf32, %carry.weights.recurrent.2 = %constant.0.0.8x4x96xf32, %carry.weights.recurrent.3 = %constant.0.0.8x4x96xf32) : tensor<i64>, tensor<4x96xf32>, tensor<8x4x96xf32>, tensor<8x4x96xf32>
    cond {
      %constant.8.i64 = stablehlo.constant dense<8> : tensor<i64>
      %compare.weights.recurrent.0 = stablehlo.compare LT, %carry.weights.recurrent.0, %constant.8.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.weights.recurrent.0 : tensor<i1>
    } do {
      %dynamic_slice.weights.recurrent.0 = stablehlo.dynamic_slice %transpose.images.0, %carry.weights.recurrent.0, %constant.0.i64, %constant.0.i64, sizes = [1, 4, 8] : (tensor<8x4x8xf32>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<1x4x8xf32>
      %reshape.weights.recurrent.0 = stablehlo.reshape %dynamic_slice.weights.recurrent.0 : (tensor<1x4x8xf32>) -> tensor<4x8xf32>
      %dot_general.weights.recurrent.0 = stablehlo.dot_general %carry.weights.recurrent.1, %weights.recurrent, contracting_dims = [1] x [0] : (tensor<4x96xf32>, tensor<96x96xf32>) -> tensor<4x96xf32>
      %dot_general.weights.input.0 = stablehlo.dot_general %reshape.weights.recurrent.0, %weights.input, contracting_dims = [1] x [0] : (tensor<4x8xf32>, tensor<8x96xf32>) -> tensor<4x96xf32>
      %add.weights.input.0 = stablehlo.add %dot_general.weights.recurrent.0, %dot_general.weights.input.0 : tensor<4x96xf32>
      %broadcast_in_dim.weights.bias.0 = stablehlo.broadcast_in_dim %weights.bias, dims = [1] : (tensor<96xf32>) -> tensor<4x96xf32>
      %add.weights.bias.0 = stablehlo.add %add.weights.input.0, %broadcast_in_dim.weights.bias.0 : tensor<4x96xf32>
      %tanh.weights.bias.0 = stablehlo.tanh %add.weights.bias.0 : tensor<4x96xf32>
      %multiply.weights.bias.0 = stablehlo.multiply %tanh.weights.bias.0, %tanh.weights.bias.0 : tensor<4x96xf32>
      %constant.1.0.4x96xf32 = stablehlo.constant dense<1.0> : tensor<4x96xf32>
      %subtract.weights.bias.0 = stablehlo.subtract %constant.1.0.4x96xf32, %multiply.weights.bias.0 : tensor<4x96xf32>
      %broadcast_in_dim.weights.recurrent.0 = stablehlo.broadcast_in_dim %carry.weights.recurrent.1, dims = [1, 2] : (tensor<4x96xf32>) -> tensor<1x4x96xf32>
      %dynamic_update_slice.weights.recurrent.0 = stablehlo.dynamic_update_slice %carry.weights.recurrent.2, %broadcast_in_dim.weights.recurrent.0, %carry.weights.recurrent.0, %constant.0.i64, %constant.0.i64 : (tensor<8x4x96xf32>, tensor<1x4x96xf32>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<8x4x96xf32>
      %broadcast_in_dim.weights.bias.1 = stablehlo.broadcast_in_dim %subtract.weights.bias.0, dims = [1, 2] : (tensor<4x96xf32>) -> tensor<1x4x96xf32>
      %dynamic_update_slice.weights.recurrent.1 = stablehlo.dynamic_update_slice %carry.weights.recurrent.3, %broadcast_in_dim.weights.bias.1, %carry.weights.recurrent.0, %constant.0.i64, %constant.0.i64 : (tensor<8x4x96xf32>, tensor<1x4x96xf32>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<8x4x96xf32>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add.weights.recurrent.0 = stablehlo.add %carry.weights.recurrent.0, %constant.1.i64 : tensor<i64>
      stablehlo.return %add.weights.recurrent.0, %tanh.weights.bias.0, %dynamic_update_slice.weights.recurrent.0, %dynamic_update_slice.weights.recurrent.1 : tensor<i64>, tensor<4x96xf32>, tensor<8x4x96xf32>, tensor<8x4x96xf32>
    }
    %dot_general.weights.output.0 = stablehlo.dot_general %while.weights.recurrent.1, %weights.output, contracting_dims = [1] x [0] : (tensor<4x96xf32>, tensor<96x10xf32>) -> tensor<4x10xf32>
    %constant.0xFF800000.f32 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %reduce.weights.output.0 = stablehlo.reduce(%dot_general.weights.output.0 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [1] : (tensor<4x10xf32>, tensor<f32>) -> tensor<4xf32>
    %broadcast_in_dim.weights.output.0 = stablehlo.broadcast_in_dim %reduce.weights.output.0, dims = [0] : (tensor<4xf32>) -> tensor<4x10xf32>
    %compare.weights.output.0 = stablehlo.compare EQ, %dot_general.weights.output.0, %broadcast_in_dim.weights.output.0 : (tensor<4x10xf32>, tensor<4x10xf32>) -> tensor<4x10xi1>
    %convert.weights.output.0 = stablehlo.convert %compare.weights.output.0 : (tensor<4x10xi1>) -> tensor<4x10xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.weights.output.1 = stablehlo.reduce(%convert.weights.output.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<4x10xf32>, tensor<f32>) -> tensor<4xf32>
    %constant.1.0.4xf32 = stablehlo.constant dense<1.0> : tensor<4xf32>
    %divide.weights.output.0 = stablehlo.divide %constant.1.0.4xf32, %reduce.weights.output.1 : tensor<4xf32>
    %broadcast_in_dim.weights.output.1 = stablehlo.broadcast_in_dim %reduce.weights.output.0, dims = [0] : (tensor<4xf32>) -> tensor<4x1xf32>
    %reshape.weights.output.0 = stablehlo.reshape %broadcast_in_dim.weights.output.1 : (tensor<4x1xf32>) -> tensor<4xf32>
    %broadcast_in_dim.weights.output.2 = stablehlo.broadcast_in_dim %reshape.weights.output.0, dims = [0] : (tensor<4xf32>) -> tensor<4x10xf32>
    %subtract.weights.output.0 = stablehlo.subtract %dot_general.weights.output.0, %broadcast_in_dim.weights.output.2 : tensor<4x10xf32>
    %exponential.weights.output.0 = stablehlo.exponential %subtract.weights.output.0 : tensor<4x10xf32>
    %reduce.weights.output.2 = stablehlo.reduce(%exponential.weights.output.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<4x10xf32>, tensor<f32>) -> tensor<4xf32>
    %log.weights.output.0 = stablehlo.log %reduce.weights.output.2 : tensor<4xf32>
    %divide.weights.output.1 = stablehlo.divide %constant.1.0.4xf32, %reduce.weights.output.2 : tensor<4xf32>
    %constant.0.4xi64 = stablehlo.constant dense<0> : tensor<4xi64>
    %compare.labels.0 = stablehlo.compare LT, %labels, %constant.0.4xi64 : (tensor<4xi64>, tensor<4xi64>) -> tensor<4xi1>
    %constant.10.4xi64 = stablehlo.constant dense<10> : tensor<4xi64>
    %add.labels.0 = stablehlo.add %labels, %constant.10.4xi64 : tensor<4xi64>
    %select.labels.0 = stablehlo.select %compare.labels.0, %add.labels.0, %labels : tensor<4xi1>, tensor<4xi64>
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
    %divide.labels.0 = stablehlo.divide %reduce.labels.1, %constant.4.0.f32 : tensor<f32>
    %maximum.labels.0 = stablehlo.maximum %select.labels.0, %constant.0.4xi64 : tensor<4xi64>
    %constant.9.4xi64 = stablehlo.constant dense<9> : tensor<4xi64>
    %minimum.labels.0 = stablehlo.minimum %maximum.labels.0, %constant.9.4xi64 : tensor<4xi64>
    %broadcast_in_dim.labels.2 = stablehlo.broadcast_in_dim %constant.67e9e248.4xi64, dims = [0] : (tensor<4xi64>) -> tensor<4x1xi64>
    %broadcast_in_dim.labels.3 = stablehlo.broadcast_in_dim %minimum.labels.0, dims = [0] : (tensor<4xi64>) -> tensor<4x1xi64>
    %concatenate.labels.1 = stablehlo.concatenate %broadcast_in_dim.labels.2, %broadcast_in_dim.labels.3, dim = 1 : (tensor<4x1xi64>, tensor<4x1xi64>) -> tensor<4x2xi64>
    %constant.0.0.4x10xf32 = stablehlo.constant dense<0.0> : tensor<4x10xf32>
    %constant.-0.25.4xf32 = stablehlo.constant dense<-0.25> : tensor<4xf32>
    %scatter.labels.0 = "stablehlo.scatter"(%constant.0.0.4x10xf32, %concatenate.labels.1, %constant.-0.25.4xf32) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0, 1], scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 1>}> ({
    ^bb0(%old.labels.0: tensor<f32>, %new.labels.0: tensor<f32>):
      %add.labels.1 = stablehlo.add %old.labels.0, %new.labels.0 : tensor<f32>
      stablehlo.return %add.labels.1 : tensor<f32>
    }) : (tensor<4x10xf32>, tensor<4x2xi64>, tensor<4xf32>) -> tensor<4x10xf32>
    %constant.0.25.4xf32 = stablehlo.constant dense<0.25> : tensor<4xf32>
    %multiply.weights.output.0 = stablehlo.multiply %constant.0.25.4xf32, %divide.weights.output.1 : tensor<4xf32>
    %broadcast_in_dim.weights.output.3 = stablehlo.broadcast_in_dim %multiply.weights.output.0, dims = [0] : (tensor<4xf32>) -> tensor<4x10xf32>
    %constant.0.0.4xf32 = stablehlo.constant dense<0.0> : tensor<4xf32>
    %compare.weights.output.1 = stablehlo.compare EQ, %multiply.weights.output.0, %constant.0.0.4xf32 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    %broadcast_in_dim.weights.output.4 = stablehlo.broadcast_in_dim %compare.weights.output.1, dims = [0] : (tensor<4xi1>) -> tensor<4x10xi1>
    %compare.weights.output.2 = stablehlo.compare EQ, %exponential.weights.output.0, %constant.0.0.4x10xf32 : (tensor<4x10xf32>, tensor<4x10xf32>) -> tensor<4x10xi1>
    %or.weights.output.0 = stablehlo.or %broadcast_in_dim.weights.output.4, %compare.weights.output.2 : tensor<4x10xi1>
    %multiply.weights.output.1 = stablehlo.multiply %broadcast_in_dim.weights.output.3, %exponential.weights.output.0 : tensor<4x10xf32>
    %select.weights.output.0 = stablehlo.select %or.weights.output.0, %constant.0.0.4x10xf32, %multiply.weights.output.1 : tensor<4x10xi1>, tensor<4x10xf32>
    %add.labels.2 = stablehlo.add %scatter.labels.0, %select.weights.output.0 : tensor<4x10xf32>
    %negate.labels.0 = stablehlo.negate %add.labels.2 : tensor<4x10xf32>
    %reduce.labels.2 = stablehlo.reduce(%negate.labels.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<4x10xf32>, tensor<f32>) -> tensor<4xf32>
    %compare.labels.3 = stablehlo.compare EQ, %reduce.labels.2, %constant.0.0.4xf32 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    %compare.weights.output.3 = stablehlo.compare EQ, %divide.weights.output.0, %constant.0.0.4xf32 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    %or.weights.output.1 = stablehlo.or %compare.labels.3, %compare.weights.output.3 : tensor<4xi1>
    %multiply.weights.output.2 = stablehlo.multiply %reduce.labels.2, %divide.weights.output.0 : tensor<4xf32>
    %select.weights.output.1 = stablehlo.select %or.weights.output.1, %constant.0.0.4xf32, %multiply.weights.output.2 : tensor<4xi1>, tensor<4xf32>
    %broadcast_in_dim.weights.output.5 = stablehlo.broadcast_in_dim %select.weights.output.1, dims = [0] : (tensor<4xf32>) -> tensor<4x10xf32>
    %compare.weights.output.4 = stablehlo.compare EQ, %select.weights.output.1, %constant.0.0.4xf32 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    %broadcast_in_dim.weights.output.6 = stablehlo.broadcast_in_dim %compare.weights.output.4, dims = [0] : (tensor<4xi1>) -> tensor<4x10xi1>
    %compare.weights.output.5 = stablehlo.compare EQ, %convert.weights.output.0, %constant.0.0.4x10xf32 : (tensor<4x10xf32>, tensor<4x10xf32>) -> tensor<4x10xi1>
    %or.weights.output.2 = stablehlo.or %broadcast_in_dim.weights.output.6, %compare.weights.output.5 : tensor<4x10xi1>
    %multiply.weights.output.3 = stablehlo.multiply %broadcast_in_dim.weights.output.5, %convert.weights.output.0 : tensor<4x10xf32>
    %select.weights.output.2 = stablehlo.select %or.weights.output.2, %constant.0.0.4x10xf32, %multiply.weights.output.3 : tensor<4x10xi1>, tensor<4x10xf32>
    %add.weights.output.0 = stablehlo.add %add.labels.2, %select.weights.output.2 : tensor<4x10xf32>
    %dot_general.weights.recurrent.1 = stablehlo.dot_general %while.weights.recurrent.1, %add.weights.output.0, contracting_dims = [0] x [0] : (tensor<4x96xf32>, tensor<4x10xf32>) -> tensor<96x10xf32>
    %dot_general.weights.output.1 = stablehlo.dot_general %add.weights.output.0, %weights.output, contracting_dims = [1] x [1] : (tensor<4x10xf32>, tensor<96x10xf32>) -> tensor<4x96xf32>
    %constant.0.0.96x96xf32 = stablehlo.constant dense<0.0> : tensor<96x96xf32>
    %constant.0.0.8x96xf32 = stablehlo.constant dense<0.0> : tensor<8x96xf32>
    %constant.0.0.96xf32 = stablehlo.constant dense<0.0> : tensor<96xf32>
    %while.weights.recurrent.4, %while.weights.output.0, %while.weights.recurrent.5, %while.weights.recurrent.6, %while.weights.recurrent.7 = stablehlo.while(%carry.weights.recurrent.4 = %constant.0.i64, %carry.weights.output.0 = %dot_general.weights.output.1, %carry.weights.recurrent.5 = %constant.0.0.96x96xf32, %carry.weights.recurrent.6 = %constant.0.0.8x96xf32, %carry.weights.recurrent.7 = %constant.0.0.96xf32) : tensor<i64>, tensor<4x96xf32>, tensor<96x96xf32>, tensor<8x96xf32>, tensor<96xf32>
    cond {
      %constant.8.i64 = stablehlo.constant dense<8> : tensor<i64>
      %compare.weights.recurrent.1 = stablehlo.compare LT, %carry.weights.recurrent.4, %constant.8.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.weights.recurrent.1 : tensor<i1>
    } do {
      %constant.7.i64 = stablehlo.constant dense<7> : tensor<i64>
      %subtract.weights.recurrent.0 = stablehlo.subtract %constant.7.i64, %carry.weights.recurrent.4 : tensor<i64>
      %dynamic_slice.weights.recurrent.1 = stablehlo.dynamic_slice %while.weights.recurrent.2, %subtract.weights.recurrent.0, %constant.0.i64, %constant.0.i64, sizes = [1, 4, 96] : (tensor<8x4x96xf32>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<1x4x96xf32>
      %reshape.weights.recurrent.1 = stablehlo.reshape %dynamic_slice.weights.recurrent.1 : (tensor<1x4x96xf32>) -> tensor<4x96xf32>
      %dynamic_slice.weights.recurrent.2 = stablehlo.dynamic_slice %transpose.images.0, %subtract.weights.recurrent.0, %constant.0.i64, %constant.0.i64, sizes = [1, 4, 8] : (tensor<8x4x8xf32>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<1x4x8xf32>
      %reshape.weights.recurrent.2 = stablehlo.reshape %dynamic_slice.weights.recurrent.2 : (tensor<1x4x8xf32>) -> tensor<4x8xf32>
      %dynamic_slice.weights.recurrent.3 = stablehlo.dynamic_slice %while.weights.recurrent.3, %subtract.weights.recurrent.0, %constant.0.i64, %constant.0.i64, sizes = [1, 4, 96] : (tensor<8x4x96xf32>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<1x4x96xf32>
      %reshape.weights.recurrent.3 = stablehlo.reshape %dynamic_slice.weights.recurrent.3 : (tensor<1x4x96xf32>) -> tensor<4x96xf32>
      %compare.weights.output.6 = stablehlo.compare EQ, %carry.weights.output.0, %constant.0.0.4x96xf32 : (tensor<4x96xf32>, tensor<4x96xf32>) -> tensor<4x96xi1>
      %compare.weights.recurrent.2 = stablehlo.compare EQ, %reshape.weights.recurrent.3, %constant.0.0.4x96xf32 : (tensor<4x96xf32>, tensor<4x96xf32>) -> tensor<4x96xi1>
      %or.weights.output.3 = stablehlo.or %compare.weights.output.6, %compare.weights.recurrent.2 : tensor<4x96xi1>
      %multiply.weights.output.4 = stablehlo.multiply %carry.weights.output.0, %reshape.weights.recurrent.3 : tensor<4x96xf32>
      %select.weights.output.3 = stablehlo.select %or.weights.output.3, %constant.0.0.4x96xf32, %multiply.weights.output.4 : tensor<4x96xi1>, tensor<4x96xf32>
      %reduce.weights.output.3 = stablehlo.reduce(%select.weights.output.3 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0] : (tensor<4x96xf32>, tensor<f32>) -> tensor<96xf32>
      %dot_general.weights.recurrent.2 = stablehlo.dot_general %reshape.weights.recurrent.2, %select.weights.output.3, contracting_dims = [0] x [0] : (tensor<4x8xf32>, tensor<4x96xf32>) -> tensor<8x96xf32>
      %dot_general.weights.recurrent.3 = stablehlo.dot_general %reshape.weights.recurrent.1, %select.weights.output.3, contracting_dims = [0] x [0] : (tensor<4x96xf32>, tensor<4x96xf32>) -> tensor<96x96xf32>
      %dot_general.weights.recurrent.4 = stablehlo.dot_general %select.weights.output.3, %weights.recurrent, contracting_dims = [1] x [1] : (tensor<4x96xf32>, tensor<96x96xf32>) -> tensor<4x96xf32>
      %add.weights.recurrent.1 = stablehlo.add %carry.weights.recurrent.5, %dot_general.weights.recurrent.3 : tensor<96x96xf32>
      %add.weights.recurrent.2 = stablehlo.add %carry.weights.recurrent.6, %dot_general.weights.recurrent.2 : tensor<8x96xf32>
      %add.weights.recurrent.3 = stablehlo.add %carry.weights.recurrent.7, %reduce.weights.output.3 : tensor<96xf32>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add.weights.recurrent.4 = stablehlo.add %carry.weights.recurrent.4, %constant.1.i64 : tensor<i64>
      stablehlo.return %add.weights.recurrent.4, %dot_general.weights.recurrent.4, %add.weights.recurrent.1, %add.weights.recurrent.2, %add.weights.recurrent.3 : tensor<i64>, tensor<4x96xf32>, tensor<96x96xf32>, tensor<8x96xf32>, tensor<96xf32>
    }
    %constant.0.9.8x96xf32 = stablehlo.constant dense<0.9> : tensor<8x96xf32>
    %multiply.velocity.input.0 = stablehlo.multiply %constant.0.9.8x96xf32, %velocity.input : tensor<8x96xf32>
    %add.weights.recurrent.5 = stablehlo.add %multiply.velocity.input.0, %while.weights.recurrent.6 : tensor<8x96xf32>
    %constant.0.9.96x96xf32 = stablehlo.constant dense<0.9> : tensor<96x96xf32>
    %multiply.velocity.recurrent.0 = stablehlo.multiply %constant.0.9.96x96xf32, %velocity.recurrent : tensor<96x96xf32>
    %add.weights.recurrent.6 = stablehlo.add %multiply.velocity.recurrent.0, %while.weights.recurrent.5 : tensor<96x96xf32>
    %constant.0.9.96xf32 = stablehlo.constant dense<0.9> : tensor<96xf32>
    %multiply.velocity.bias.0 = stablehlo.multiply %constant.0.9.96xf32, %velocity.bias : tensor<96xf32>
    %add.weights.recurrent.7 = stablehlo.add %multiply.velocity.bias.0, %while.weights.recurrent.7 : tensor<96xf32>
    %constant.0.9.96x10xf32 = stablehlo.constant dense<0.9> : tensor<96x10xf32>
    %multiply.velocity.output.0 = stablehlo.multiply %constant.0.9.96x10xf32, %velocity.output : tensor<96x10xf32>
    %add.velocity.output.0 = stablehlo.add %multiply.velocity.output.0, %dot_general.weights.recurrent.1 : tensor<96x10xf32>
    %broadcast_in_dim.rate.0 = stablehlo.broadcast_in_dim %rate, dims = [] : (tensor<f32>) -> tensor<8x96xf32>
    %multiply.rate.0 = stablehlo.multiply %broadcast_in_dim.rate.0, %add.weights.recurrent.5 : tensor<8x96xf32>
    %subtract.weights.input.0 = stablehlo.subtract %weights.input, %multiply.rate.0 : tensor<8x96xf32>
    %broadcast_in_dim.rate.1 = stablehlo.broadcast_in_dim %rate, dims = [] : (tensor<f32>) -> tensor<96x96xf32>
    %multiply.rate.1 = stablehlo.multiply %broadcast_in_dim.rate.1, %add.weights.recurrent.6 : tensor<96x96xf32>
    %subtract.weights.recurrent.1 = stablehlo.subtract %weights.recurrent, %multiply.rate.1 : tensor<96x96xf32>
    %broadcast_in_dim.rate.2 = stablehlo.broadcast_in_dim %rate, dims = [] : (tensor<f32>) -> tensor<96xf32>
    %multiply.rate.2 = stablehlo.multiply %broadcast_in_dim.rate.2, %add.weights.recurrent.7 : tensor<96xf32>
    %subtract.weights.bias.1 = stablehlo.subtract %weights.bias, %multiply.rate.2 : tensor<96xf32>
    %broadcast_in_dim.rate.3 = stablehlo.broadcast_in_dim %rate, dims = [] : (tensor<f32>) -> tensor<96x10xf32>
    %multiply.rate.3 = stablehlo.multiply %broadcast_in_dim.rate.3, %add.velocity.output.0 : tensor<96x10xf32>
    %subtract.weights.output.1 = stablehlo.subtract %weights.output, %multiply.rate.3 : tensor<96x10xf32>
    return %subtract.weights.bias.1, %subtract.weights.input.0, %subtract.weights.output.1, %subtract.weights.recurrent.1, %add.weights.recurrent.7, %add.weights.recurrent.5, %add.velocity.output.0, %add.weights.recurrent.6, %divide.labels.0, %select.labels.1 : tensor<96xf32>, tensor<8x96xf32>, tensor<96x10xf32>, tensor<96x96xf32>, tensor<96xf32>, tensor<8x96xf32>, tensor<96x10xf32>, tensor<96x96xf32>, tensor<f32>, tensor<i32>
  }
}
