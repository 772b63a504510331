module attributes {ferrule.version = 1, ferrule.checks = [
  {error = "ArgumentError", message = "segmented_matmul: the offsets decrease"},
  {error = "ArgumentError", message = "segmented_matmul: the offsets are not all from 0 to the 2 rows"}
]} {
  func.func private @running_sum_6b69b426(%arg0: tensor<3xi64>) -> tensor<3xi64> {
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %constant.0.3xi64 = stablehlo.constant dense<0> : tensor<3xi64>
    %while.arg0.0, %while.arg0.1, %while.arg0.2 = stablehlo.while(%carry.arg0.0 = %constant.0.i64, %carry.arg0.1 = %constant.0.i64, %carry.arg0.2 = %constant.0.3xi64) : tensor<i64>, tensor<i64>, tensor<3xi64>
    cond {
      %constant.3.i64 = stablehlo.constant dense<3> : tensor<i64>
      %compare.arg0.0 = stablehlo.compare LT, %carry.arg0.0, %constant.3.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.arg0.0 : tensor<i1>
    } do {
      %dynamic_slice.arg0.0 = stablehlo.dynamic_slice %arg0, %carry.arg0.0, sizes = [1] : (tensor<3xi64>, tensor<i64>) -> tensor<1xi64>
      %reshape.arg0.0 = stablehlo.reshape %dynamic_slice.arg0.0 : (tensor<1xi64>) -> tensor<i64>
      %add.arg0.0 = stablehlo.add %carry.arg0.1, %reshape.arg0.0 : tensor<i64>
      %broadcast_in_dim.arg0.0 = stablehlo.broadcast_in_dim %add.arg0.0, dims = [] : (tensor<i64>) -> tensor<1xi64>
      %dynamic_update_slice.arg0.0 = stablehlo.dynamic_update_slice %carry.arg0.2, %broadcast_in_dim.arg0.0, %carry.arg0.0 : (tensor<3xi64>, tensor<1xi64>, tensor<i64>) -> tensor<3xi64>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.arg0.0 = stablehlo.add %carry.arg0.0, %constant.1.i64 : tensor<i64>
      stablehlo.return %add_1.arg0.0, %add.arg0.0, %dynamic_update_slice.arg0.0 : tensor<i64>, tensor<i64>, tensor<3xi64>
    }
    return %while.arg0.2 : tensor<3xi64>
  }
  func.func private @running_sum_fc75c4c7(%arg0: tensor<2xi64>) -> tensor<2xi64> {
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %constant.0.2xi64 = stablehlo.constant dense<0> : tensor<2xi64>
    %while.arg0.0, %while.arg0.1, %while.arg0.2 = stablehlo.while(%carry.arg0.0 = %constant.0.i64, %carry.arg0.1 = %constant.0.i64, %carry.arg0.2 = %constant.0.2xi64) : tensor<i64>, tensor<i64>, tensor<2xi64>
    cond {
      %constant.2.i64 = stablehlo.constant dense<2> : tensor<i64>
      %compare.arg0.0 = stablehlo.compare LT, %carry.arg0.0, %constant.2.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.arg0.0 : tensor<i1>
    } do {
      %dynamic_slice.arg0.0 = stablehlo.dynamic_slice %arg0, %carry.arg0.0, sizes = [1] : (tensor<2xi64>, tensor<i64>) -> tensor<1xi64>
      %reshape.arg0.0 = stablehlo.reshape %dynamic_slice.arg0.0 : (tensor<1xi64>) -> tensor<i64>
      %add.arg0.0 = stablehlo.add %carry.arg0.1, %reshape.arg0.0 : tensor<i64>
      %broadcast_in_dim.arg0.0 = stablehlo.broadcast_in_dim %add.arg0.0, dims = [] : (tensor<i64>) -> tensor<1xi64>
      %dynamic_update_slice.arg0.0 = stablehlo.dynamic_update_slice %carry.arg0.2, %broadcast_in_dim.arg0.0, %carry.arg0.0 : (tensor<2xi64>, tensor<1xi64>, tensor<i64>) -> tensor<2xi64>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.arg0.0 = stablehlo.add %carry.arg0.0, %constant.1.i64 : tensor<i64>
      stablehlo.return %add_1.arg0.0, %add.arg0.0, %dynamic_update_slice.arg0.0 : tensor<i64>, tensor<i64>, tensor<2xi64>
    }
    return %while.arg0.2 : tensor<2xi64>
  }
  func.func private @segmented_matmul_55c51442(%arg0: tensor<2x3xf32>, %arg1: tensor<3x3x2xf32>, %arg2: tensor<4xi64>) -> tensor<2x2xf32> {
    %slice.arg2.0 = stablehlo.slice %arg2 [1:4] : (tensor<4xi64>) -> tensor<3xi64>
    %slice.arg2.1 = stablehlo.slice %arg2 [0:3] : (tensor<4xi64>) -> tensor<3xi64>
    %subtract.arg2.0 = stablehlo.subtract %slice.arg2.0, %slice.arg2.1 : tensor<3xi64>
    %constant.0.3xi64 = stablehlo.constant dense<0> : tensor<3xi64>
    %add_0.arg2.0 = stablehlo.add %subtract.arg2.0, %constant.0.3xi64 : tensor<3xi64>
    %constant.1.3xi64 = stablehlo.constant dense<1> : tensor<3xi64>
    %remainder_1.arg2.0 = stablehlo.remainder %add_0.arg2.0, %constant.1.3xi64 : tensor<3xi64>
    %divide_1.arg2.0 = stablehlo.divide %add_0.arg2.0, %constant.1.3xi64 : tensor<3xi64>
    %compare.arg2.0 = stablehlo.compare LT, %remainder_1.arg2.0, %constant.0.3xi64 : (tensor<3xi64>, tensor<3xi64>) -> tensor<3xi1>
    %compare.0 = stablehlo.compare LT, %constant.1.3xi64, %constant.0.3xi64 : (tensor<3xi64>, tensor<3xi64>) -> tensor<3xi1>
    %compare.arg2.1 = stablehlo.compare NE, %compare.arg2.0, %compare.0 : (tensor<3xi1>, tensor<3xi1>) -> tensor<3xi1>
    %compare.arg2.2 = stablehlo.compare NE, %remainder_1.arg2.0, %constant.0.3xi64 : (tensor<3xi64>, tensor<3xi64>) -> tensor<3xi1>
    %and.arg2.0 = stablehlo.and %compare.arg2.1, %compare.arg2.2 : tensor<3xi1>
    %convert.arg2.0 = stablehlo.convert %and.arg2.0 : (tensor<3xi1>) -> tensor<3xi64>
    %subtract.arg2.1 = stablehlo.subtract %divide_1.arg2.0, %convert.arg2.0 : tensor<3xi64>
    %running_sum.arg2.0 = stablehlo.composite "ferrule.running_sum" %subtract.arg2.1 {composite_attributes = {axis = 0, reverse = false}, decomposition = @running_sum_6b69b426} : (tensor<3xi64>) -> tensor<3xi64>
    %iota.0 = stablehlo.iota dim = 0 : tensor<2xi64>
    %constant.0.2xi64 = stablehlo.constant dense<0> : tensor<2xi64>
    %scatter.arg2.0 = "stablehlo.scatter"(%constant.0.2xi64, %running_sum.arg2.0, %constant.1.3xi64) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
    ^bb0(%old.arg2.0: tensor<i64>, %new.arg2.0: tensor<i64>):
      %add.arg2.0 = stablehlo.add %old.arg2.0, %new.arg2.0 : tensor<i64>
      stablehlo.return %add.arg2.0 : tensor<i64>
    }) : (tensor<2xi64>, tensor<3xi64>, tensor<3xi64>) -> tensor<2xi64>
    %running_sum.arg2.1 = stablehlo.composite "ferrule.running_sum" %scatter.arg2.0 {composite_attributes = {axis = 0, reverse = false}, decomposition = @running_sum_fc75c4c7} : (tensor<2xi64>) -> tensor<2xi64>
    %constant.2.2xi64 = stablehlo.constant dense<2> : tensor<2xi64>
    %minimum_2.arg2.0 = stablehlo.minimum %running_sum.arg2.1, %constant.2.2xi64 : tensor<2xi64>
    %gather.arg2.0 = "stablehlo.gather"(%arg2, %minimum_2.arg2.0) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1>}> : (tensor<4xi64>, tensor<2xi64>) -> tensor<2xi64>
    %subtract.arg2.2 = stablehlo.subtract %running_sum.arg2.0, %subtract.arg2.1 : tensor<3xi64>
    %gather.arg2.1 = "stablehlo.gather"(%subtract.arg2.2, %minimum_2.arg2.0) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1>}> : (tensor<3xi64>, tensor<2xi64>) -> tensor<2xi64>
    %subtract.arg2.3 = stablehlo.subtract %iota.0, %gather.arg2.1 : tensor<2xi64>
    %constant.1.2xi64 = stablehlo.constant dense<1> : tensor<2xi64>
    %multiply_1.arg2.0 = stablehlo.multiply %subtract.arg2.3, %constant.1.2xi64 : tensor<2xi64>
    %add.arg2.1 = stablehlo.add %gather.arg2.0, %multiply_1.arg2.0 : tensor<2xi64>
    %reshape.arg2.0 = stablehlo.reshape %add.arg2.1 : (tensor<2xi64>) -> tensor<2x1xi64>
    %iota.1 = stablehlo.iota dim = 0 : tensor<1xi64>
    %reshape.0 = stablehlo.reshape %iota.1 : (tensor<1xi64>) -> tensor<i64>
    %broadcast_in_dim.0 = stablehlo.broadcast_in_dim %reshape.0, dims = [] : (tensor<i64>) -> tensor<2x1xi64>
    %add.arg2.2 = stablehlo.add %reshape.arg2.0, %broadcast_in_dim.0 : tensor<2x1xi64>
    %add_1.arg2.0 = stablehlo.add %minimum_2.arg2.0, %constant.1.2xi64 : tensor<2xi64>
    %gather.arg2.2 = "stablehlo.gather"(%arg2, %add_1.arg2.0) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1>}> : (tensor<4xi64>, tensor<2xi64>) -> tensor<2xi64>
    %reshape.arg2.1 = stablehlo.reshape %gather.arg2.2 : (tensor<2xi64>) -> tensor<2x1xi64>
    %compare.arg2.3 = stablehlo.compare LT, %add.arg2.2, %reshape.arg2.1 : (tensor<2x1xi64>, tensor<2x1xi64>) -> tensor<2x1xi1>
    %gather.arg2.3 = "stablehlo.gather"(%arg0, %add.arg2.2) <{dimension_numbers = #stablehlo.gather<offset_dims = [2], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 2>, slice_sizes = array<i64: 1, 3>}> : (tensor<2x3xf32>, tensor<2x1xi64>) -> tensor<2x1x3xf32>
    %gather.arg2.4 = "stablehlo.gather"(%arg1, %minimum_2.arg2.0) <{dimension_numbers = #stablehlo.gather<offset_dims = [1, 2], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3, 2>}> : (tensor<3x3x2xf32>, tensor<2xi64>) -> tensor<2x3x2xf32>
    %dot_general.arg2.0 = stablehlo.dot_general %gather.arg2.3, %gather.arg2.4, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x1x3xf32>, tensor<2x3x2xf32>) -> tensor<2x1x2xf32>
    %constant.2.2x1xi64 = stablehlo.constant dense<2> : tensor<2x1xi64>
    %select.arg2.0 = stablehlo.select %compare.arg2.3, %add.arg2.2, %constant.2.2x1xi64 : tensor<2x1xi1>, tensor<2x1xi64>
    %constant.0.0.2x2xf32 = stablehlo.constant dense<0.0> : tensor<2x2xf32>
    %scatter.arg2.1 = "stablehlo.scatter"(%constant.0.0.2x2xf32, %select.arg2.0, %dot_general.arg2.0) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [2], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 2>}> ({
    ^bb0(%old.arg2.1: tensor<f32>, %new.arg2.1: tensor<f32>):
      stablehlo.return %new.arg2.1 : tensor<f32>
    }) : (tensor<2x2xf32>, tensor<2x1xi64>, tensor<2x1x2xf32>) -> tensor<2x2xf32>
    return %scatter.arg2.1 : tensor<2x2xf32>
  }
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"},
    %w: tensor<3x3x2xf32> {ferrule.name = "w"},
    %offsets: tensor<4xi32> {ferrule.name = "offsets"}
  ) -> (
    tensor<2x2xf32> {ferrule.name = "result"},
    tensor<i32> {ferrule.name = "status"}
  ) {
    %convert.offsets.0 = stablehlo.convert %offsets : (tensor<4xi32>) -> tensor<4xi64>
    %slice.offsets.0 = stablehlo.slice %convert.offsets.0 [0:3] : (tensor<4xi64>) -> tensor<3xi64>
    %slice.offsets.1 = stablehlo.slice %convert.offsets.0 [1:4] : (tensor<4xi64>) -> tensor<3xi64>
    %compare.offsets.0 = stablehlo.compare LE, %slice.offsets.0, %slice.offsets.1 : (tensor<3xi64>, tensor<3xi64>) -> tensor<3xi1>
    %constant.0.4xi64 = stablehlo.constant dense<0> : tensor<4xi64>
    %compare.offsets.1 = stablehlo.compare GE, %convert.offsets.0, %constant.0.4xi64 : (tensor<4xi64>, tensor<4xi64>) -> tensor<4xi1>
    %constant.2.4xi64 = stablehlo.constant dense<2> : tensor<4xi64>
    %compare.offsets.2 = stablehlo.compare LE, %convert.offsets.0, %constant.2.4xi64 : (tensor<4xi64>, tensor<4xi64>) -> tensor<4xi1>
    %and.offsets.0 = stablehlo.and %compare.offsets.1, %compare.offsets.2 : tensor<4xi1>
    %constant.true.i1 = stablehlo.constant dense<true> : tensor<i1>
    %reduce.offsets.0 = stablehlo.reduce(%compare.offsets.0 init: %constant.true.i1) applies stablehlo.and across dimensions = [0] : (tensor<3xi1>, tensor<i1>) -> tensor<i1>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
    %select.offsets.0 = stablehlo.select %reduce.offsets.0, %constant.0.i32, %constant.1.i32 : tensor<i1>, tensor<i32>
    %reduce.offsets.1 = stablehlo.reduce(%and.offsets.0 init: %constant.true.i1) applies stablehlo.and across dimensions = [0] : (tensor<4xi1>, tensor<i1>) -> tensor<i1>
    %compare.offsets.3 = stablehlo.compare NE, %select.offsets.0, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %or.offsets.0 = stablehlo.or %reduce.offsets.1, %compare.offsets.3 : tensor<i1>
    %constant.2.i32 = stablehlo.constant dense<2> : tensor<i32>
    %select.offsets.1 = stablehlo.select %or.offsets.0, %select.offsets.0, %constant.2.i32 : tensor<i1>, tensor<i32>
    %segmented_matmul.offsets.0 = stablehlo.composite "ferrule.segmented_matmul" %x, %w, %convert.offsets.0 {decomposition = @segmented_matmul_55c51442} : (tensor<2x3xf32>, tensor<3x3x2xf32>, tensor<4xi64>) -> tensor<2x2xf32>
    return %segmented_matmul.offsets.0, %select.offsets.1 : tensor<2x2xf32>, tensor<i32>
  }
}
