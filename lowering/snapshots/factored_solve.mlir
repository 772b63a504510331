module attributes {ferrule.version = 1, ferrule.checks = [
  {error = "LinAlgError", message = "solve: the matrix is singular"}
]} {
  func.func private @lu_22df8d5a(%arg0: tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<3xi32>, tensor<3xi32>) {
    %iota.0 = stablehlo.iota dim = 0 : tensor<3xi64>
    %convert.0 = stablehlo.convert %iota.0 : (tensor<3xi64>) -> tensor<3xi32>
    %transpose.arg0.0 = stablehlo.transpose %arg0, dims = [1, 0] : (tensor<3x3xf32>) -> tensor<3x3xf32>
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %constant.0.0.3x3xf32 = stablehlo.constant dense<0.0> : tensor<3x3xf32>
    %constant.0.3xi32 = stablehlo.constant dense<0> : tensor<3xi32>
    %while.arg0.0, %while.arg0.1, %while.arg0.2, %while.arg0.3, %while.arg0.4, %while.arg0.5 = stablehlo.while(%carry.arg0.0 = %constant.0.i64, %carry.arg0.1 = %constant.0.i32, %carry.arg0.2 = %transpose.arg0.0, %carry.arg0.3 = %convert.0, %carry.arg0.4 = %constant.0.0.3x3xf32, %carry.arg0.5 = %constant.0.3xi32) : tensor<i64>, tensor<i32>, tensor<3x3xf32>, tensor<3xi32>, tensor<3x3xf32>, tensor<3xi32>
    cond {
      %constant.3.i64 = stablehlo.constant dense<3> : tensor<i64>
      %compare.arg0.0 = stablehlo.compare LT, %carry.arg0.0, %constant.3.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.arg0.0 : tensor<i1>
    } do {
      %convert.arg0.0 = stablehlo.convert %carry.arg0.1 : (tensor<i32>) -> tensor<i64>
      %gather.arg0.0 = "stablehlo.gather"(%carry.arg0.2, %convert.arg0.0) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1, 3>}> : (tensor<3x3xf32>, tensor<i64>) -> tensor<3xf32>
      %abs.arg0.0 = stablehlo.abs %gather.arg0.0 : tensor<3xf32>
      %constant.0.0.3xf32 = stablehlo.constant dense<0.0> : tensor<3xf32>
      %add_0.arg0.0 = stablehlo.add %abs.arg0.0, %constant.0.0.3xf32 : tensor<3xf32>
      %broadcast_in_dim.arg0.0 = stablehlo.broadcast_in_dim %carry.arg0.1, dims = [] : (tensor<i32>) -> tensor<3xi32>
      %compare.arg0.1 = stablehlo.compare LT, %carry.arg0.3, %broadcast_in_dim.arg0.0 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi1>
      %compare.arg0.2 = stablehlo.compare NE, %add_0.arg0.0, %add_0.arg0.0 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
      %constant.0x7F800000.3xf32 = stablehlo.constant dense<0x7F800000> : tensor<3xf32>
      %select.arg0.0 = stablehlo.select %compare.arg0.2, %constant.0x7F800000.3xf32, %add_0.arg0.0 : tensor<3xi1>, tensor<3xf32>
      %constant.-1.0.3xf32 = stablehlo.constant dense<-1.0> : tensor<3xf32>
      %select.arg0.1 = stablehlo.select %compare.arg0.1, %constant.-1.0.3xf32, %select.arg0.0 : tensor<3xi1>, tensor<3xf32>
      %constant.0xFF800000.f32 = stablehlo.constant dense<0xFF800000> : tensor<f32>
      %reduce.arg0.0 = stablehlo.reduce(%select.arg0.1 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [0] : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
      %broadcast_in_dim.arg0.1 = stablehlo.broadcast_in_dim %reduce.arg0.0, dims = [] : (tensor<f32>) -> tensor<3xf32>
      %compare.arg0.3 = stablehlo.compare EQ, %select.arg0.1, %broadcast_in_dim.arg0.1 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
      %constant.2147483647.3xi32 = stablehlo.constant dense<2147483647> : tensor<3xi32>
      %select.arg0.2 = stablehlo.select %compare.arg0.3, %carry.arg0.3, %constant.2147483647.3xi32 : tensor<3xi1>, tensor<3xi32>
      %constant.2147483647.i32 = stablehlo.constant dense<2147483647> : tensor<i32>
      %reduce.arg0.1 = stablehlo.reduce(%select.arg0.2 init: %constant.2147483647.i32) applies stablehlo.minimum across dimensions = [0] : (tensor<3xi32>, tensor<i32>) -> tensor<i32>
      %broadcast_in_dim.arg0.2 = stablehlo.broadcast_in_dim %reduce.arg0.1, dims = [] : (tensor<i32>) -> tensor<3xi32>
      %compare.arg0.4 = stablehlo.compare EQ, %carry.arg0.3, %broadcast_in_dim.arg0.2 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi1>
      %select.arg0.3 = stablehlo.select %compare.arg0.4, %convert.0, %constant.0.3xi32 : tensor<3xi1>, tensor<3xi32>
      %constant.-2147483648.i32 = stablehlo.constant dense<-2147483648> : tensor<i32>
      %reduce.arg0.2 = stablehlo.reduce(%select.arg0.3 init: %constant.-2147483648.i32) applies stablehlo.maximum across dimensions = [0] : (tensor<3xi32>, tensor<i32>) -> tensor<i32>
      %compare.arg0.5 = stablehlo.compare EQ, %carry.arg0.3, %broadcast_in_dim.arg0.0 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi1>
      %select.arg0.4 = stablehlo.select %compare.arg0.5, %broadcast_in_dim.arg0.2, %carry.arg0.3 : tensor<3xi1>, tensor<3xi32>
      %select.arg0.5 = stablehlo.select %compare.arg0.4, %broadcast_in_dim.arg0.0, %select.arg0.4 : tensor<3xi1>, tensor<3xi32>
      %convert.arg0.1 = stablehlo.convert %reduce.arg0.2 : (tensor<i32>) -> tensor<i64>
      %gather.arg0.1 = "stablehlo.gather"(%gather.arg0.0, %convert.arg0.1) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1>}> : (tensor<3xf32>, tensor<i64>) -> tensor<f32>
      %compare.arg0.6 = stablehlo.compare GT, %select.arg0.5, %broadcast_in_dim.arg0.0 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi1>
      %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
      %compare.arg0.7 = stablehlo.compare EQ, %gather.arg0.1, %constant.0.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %constant.1.0.f32 = stablehlo.constant dense<1.0> : tensor<f32>
      %select.arg0.6 = stablehlo.select %compare.arg0.7, %constant.1.0.f32, %gather.arg0.1 : tensor<i1>, tensor<f32>
      %broadcast_in_dim.arg0.3 = stablehlo.broadcast_in_dim %select.arg0.6, dims = [] : (tensor<f32>) -> tensor<3xf32>
      %divide.arg0.0 = stablehlo.divide %gather.arg0.0, %broadcast_in_dim.arg0.3 : tensor<3xf32>
      %transpose.arg0.1 = stablehlo.transpose %carry.arg0.2, dims = [1, 0] : (tensor<3x3xf32>) -> tensor<3x3xf32>
      %gather.arg0.2 = "stablehlo.gather"(%transpose.arg0.1, %convert.arg0.1) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1, 3>}> : (tensor<3x3xf32>, tensor<i64>) -> tensor<3xf32>
      %broadcast_in_dim.arg0.4 = stablehlo.broadcast_in_dim %gather.arg0.2, dims = [0] : (tensor<3xf32>) -> tensor<3x3xf32>
      %broadcast_in_dim.arg0.5 = stablehlo.broadcast_in_dim %divide.arg0.0, dims = [1] : (tensor<3xf32>) -> tensor<3x3xf32>
      %multiply.arg0.0 = stablehlo.multiply %broadcast_in_dim.arg0.4, %broadcast_in_dim.arg0.5 : tensor<3x3xf32>
      %subtract.arg0.0 = stablehlo.subtract %carry.arg0.2, %multiply.arg0.0 : tensor<3x3xf32>
      %broadcast_in_dim.arg0.6 = stablehlo.broadcast_in_dim %compare.arg0.6, dims = [1] : (tensor<3xi1>) -> tensor<3x3xi1>
      %select.arg0.7 = stablehlo.select %broadcast_in_dim.arg0.6, %subtract.arg0.0, %carry.arg0.2 : tensor<3x3xi1>, tensor<3x3xf32>
      %select.arg0.8 = stablehlo.select %compare.arg0.6, %divide.arg0.0, %gather.arg0.0 : tensor<3xi1>, tensor<3xf32>
      %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
      %add_1.arg0.0 = stablehlo.add %carry.arg0.1, %constant.1.i32 : tensor<i32>
      %broadcast_in_dim.arg0.7 = stablehlo.broadcast_in_dim %select.arg0.8, dims = [1] : (tensor<3xf32>) -> tensor<1x3xf32>
      %dynamic_update_slice.arg0.0 = stablehlo.dynamic_update_slice %carry.arg0.4, %broadcast_in_dim.arg0.7, %carry.arg0.0, %constant.0.i64 : (tensor<3x3xf32>, tensor<1x3xf32>, tensor<i64>, tensor<i64>) -> tensor<3x3xf32>
      %broadcast_in_dim.arg0.8 = stablehlo.broadcast_in_dim %reduce.arg0.1, dims = [] : (tensor<i32>) -> tensor<1xi32>
      %dynamic_update_slice.arg0.1 = stablehlo.dynamic_update_slice %carry.arg0.5, %broadcast_in_dim.arg0.8, %carry.arg0.0 : (tensor<3xi32>, tensor<1xi32>, tensor<i64>) -> tensor<3xi32>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.arg0.1 = stablehlo.add %carry.arg0.0, %constant.1.i64 : tensor<i64>
      stablehlo.return %add_1.arg0.1, %add_1.arg0.0, %select.arg0.7, %select.arg0.5, %dynamic_update_slice.arg0.0, %dynamic_update_slice.arg0.1 : tensor<i64>, tensor<i32>, tensor<3x3xf32>, tensor<3xi32>, tensor<3x3xf32>, tensor<3xi32>
    }
    %convert.arg0.2 = stablehlo.convert %while.arg0.3 : (tensor<3xi32>) -> tensor<3xi64>
    %scatter.arg0.0 = "stablehlo.scatter"(%convert.0, %convert.arg0.2, %convert.0) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
    ^bb0(%old.arg0.0: tensor<i32>, %new.arg0.0: tensor<i32>):
      stablehlo.return %new.arg0.0 : tensor<i32>
    }) : (tensor<3xi32>, tensor<3xi64>, tensor<3xi32>) -> tensor<3xi32>
    %add_0.arg0.1 = stablehlo.add %while.arg0.5, %constant.0.3xi32 : tensor<3xi32>
    %convert.arg0.3 = stablehlo.convert %scatter.arg0.0 : (tensor<3xi32>) -> tensor<3xi64>
    %gather.arg0.3 = "stablehlo.gather"(%convert.0, %convert.arg0.3) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1>}> : (tensor<3xi32>, tensor<3xi64>) -> tensor<3xi32>
    %transpose.arg0.2 = stablehlo.transpose %while.arg0.4, dims = [1, 0] : (tensor<3x3xf32>) -> tensor<3x3xf32>
    %gather.arg0.4 = "stablehlo.gather"(%transpose.arg0.2, %convert.arg0.3) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3>}> : (tensor<3x3xf32>, tensor<3xi64>) -> tensor<3x3xf32>
    return %gather.arg0.4, %add_0.arg0.1, %gather.arg0.3 : tensor<3x3xf32>, tensor<3xi32>, tensor<3xi32>
  }
  func.func private @factored_solve_470e1b14(%arg0: tensor<3x3xf32>, %arg1: tensor<3x3xf32>, %arg2: tensor<3x3xf32>) -> tensor<3x3xf32> {
    %triangular_solve.arg2.0 = "stablehlo.triangular_solve"(%arg1, %arg2) <{left_side = true, lower = true, transpose_a = #stablehlo<transpose NO_TRANSPOSE>, unit_diagonal = true}> : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %triangular_solve.arg1.0 = "stablehlo.triangular_solve"(%arg1, %triangular_solve.arg2.0) <{left_side = true, lower = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>, unit_diagonal = false}> : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    return %triangular_solve.arg1.0 : tensor<3x3xf32>
  }
  func.func @main(
    %a: tensor<3x3xf32> {ferrule.name = "a"},
    %b: tensor<3x3xf32> {ferrule.name = "b"}
  ) -> (
    tensor<3x3xf32> {ferrule.name = "result"},
    tensor<i32> {ferrule.name = "status"}
  ) {
    %lu.a.0, %lu.a.1, %lu.a.2 = stablehlo.composite "ferrule.lu" %a {decomposition = @lu_22df8d5a} : (tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<3xi32>, tensor<3xi32>)
    %reshape.a.0 = stablehlo.reshape %lu.a.0 : (tensor<3x3xf32>) -> tensor<9xf32>
    %slice.a.0 = stablehlo.slice %reshape.a.0 [0:9:4] : (tensor<9xf32>) -> tensor<3xf32>
    %constant.0.0.3xf32 = stablehlo.constant dense<0.0> : tensor<3xf32>
    %compare.a.0 = stablehlo.compare NE, %slice.a.0, %constant.0.0.3xf32 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %constant.true.i1 = stablehlo.constant dense<true> : tensor<i1>
    %reduce.a.0 = stablehlo.reduce(%compare.a.0 init: %constant.true.i1) applies stablehlo.and across dimensions = [0] : (tensor<3xi1>, tensor<i1>) -> tensor<i1>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
    %select.a.0 = stablehlo.select %reduce.a.0, %constant.0.i32, %constant.1.i32 : tensor<i1>, tensor<i32>
    %convert.a.0 = stablehlo.convert %lu.a.2 : (tensor<3xi32>) -> tensor<3xi64>
    %gather.a.0 = "stablehlo.gather"(%a, %convert.a.0) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3>}> : (tensor<3x3xf32>, tensor<3xi64>) -> tensor<3x3xf32>
    %gather.a.1 = "stablehlo.gather"(%b, %convert.a.0) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3>}> : (tensor<3x3xf32>, tensor<3xi64>) -> tensor<3x3xf32>
    %factored_solve.a.0 = stablehlo.composite "ferrule.factored_solve" %gather.a.0, %lu.a.0, %gather.a.1 {composite_attributes = {unit_lower = true}, decomposition = @factored_solve_470e1b14} : (tensor<3x3xf32>, tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    return %factored_solve.a.0, %select.a.0 : tensor<3x3xf32>, tensor<i32>
  }
}
