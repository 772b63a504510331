module attributes {ferrule.version = 1, ferrule.checks = [
  {error = "LinAlgError", message = "svd: the iteration did not converge, or the matrix holds NaN or infinity"}
]} {
  func.func private @scale_7e4dc41a(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) -> tensor<3xf32> {
    %constant.0.0.3xf32 = stablehlo.constant dense<0.0> : tensor<3xf32>
    %compare.arg0.0 = stablehlo.compare EQ, %arg0, %constant.0.0.3xf32 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %compare.arg1.0 = stablehlo.compare EQ, %arg1, %constant.0.0.3xf32 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %or.arg1.0 = stablehlo.or %compare.arg0.0, %compare.arg1.0 : tensor<3xi1>
    %multiply.arg1.0 = stablehlo.multiply %arg0, %arg1 : tensor<3xf32>
    %select.arg1.0 = stablehlo.select %or.arg1.0, %constant.0.0.3xf32, %multiply.arg1.0 : tensor<3xi1>, tensor<3xf32>
    return %select.arg1.0 : tensor<3xf32>
  }
  func.func private @recurrence_7f9dbae2(%arg0: tensor<3x3xf32>, %arg1: tensor<3x3xf32>) -> tensor<3x3xf32> {
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %constant.1.0.3xf32 = stablehlo.constant dense<1.0> : tensor<3xf32>
    %constant.0.0.3xf32 = stablehlo.constant dense<0.0> : tensor<3xf32>
    %constant.0.0.3x3xf32 = stablehlo.constant dense<0.0> : tensor<3x3xf32>
    %while.arg0.0, %while.arg0.1, %while.arg0.2, %while.arg0.3 = stablehlo.while(%carry.arg0.0 = %constant.0.i64, %carry.arg0.1 = %constant.1.0.3xf32, %carry.arg0.2 = %constant.0.0.3xf32, %carry.arg0.3 = %constant.0.0.3x3xf32) : tensor<i64>, tensor<3xf32>, tensor<3xf32>, tensor<3x3xf32>
    cond {
      %constant.3.i64 = stablehlo.constant dense<3> : tensor<i64>
      %compare.arg0.0 = stablehlo.compare LT, %carry.arg0.0, %constant.3.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.arg0.0 : tensor<i1>
    } do {
      %dynamic_slice.arg0.0 = stablehlo.dynamic_slice %arg0, %carry.arg0.0, %constant.0.i64, sizes = [1, 3] : (tensor<3x3xf32>, tensor<i64>, tensor<i64>) -> tensor<1x3xf32>
      %reshape.arg0.0 = stablehlo.reshape %dynamic_slice.arg0.0 : (tensor<1x3xf32>) -> tensor<3xf32>
      %dynamic_slice.arg0.1 = stablehlo.dynamic_slice %arg1, %carry.arg0.0, %constant.0.i64, sizes = [1, 3] : (tensor<3x3xf32>, tensor<i64>, tensor<i64>) -> tensor<1x3xf32>
      %reshape.arg0.1 = stablehlo.reshape %dynamic_slice.arg0.1 : (tensor<1x3xf32>) -> tensor<3xf32>
      %scale.arg0.0 = stablehlo.composite "ferrule.scale" %carry.arg0.1, %reshape.arg0.0 {decomposition = @scale_7e4dc41a} : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
      %scale.arg0.1 = stablehlo.composite "ferrule.scale" %carry.arg0.2, %reshape.arg0.0 {decomposition = @scale_7e4dc41a} : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
      %add.arg0.0 = stablehlo.add %scale.arg0.1, %reshape.arg0.1 : tensor<3xf32>
      %broadcast_in_dim.arg0.0 = stablehlo.broadcast_in_dim %add.arg0.0, dims = [1] : (tensor<3xf32>) -> tensor<1x3xf32>
      %dynamic_update_slice.arg0.0 = stablehlo.dynamic_update_slice %carry.arg0.3, %broadcast_in_dim.arg0.0, %carry.arg0.0, %constant.0.i64 : (tensor<3x3xf32>, tensor<1x3xf32>, tensor<i64>, tensor<i64>) -> tensor<3x3xf32>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.arg0.0 = stablehlo.add %carry.arg0.0, %constant.1.i64 : tensor<i64>
      stablehlo.return %add_1.arg0.0, %scale.arg0.0, %add.arg0.0, %dynamic_update_slice.arg0.0 : tensor<i64>, tensor<3xf32>, tensor<3xf32>, tensor<3x3xf32>
    }
    return %while.arg0.3 : tensor<3x3xf32>
  }
  func.func private @svd_64a40cdd(%arg0: tensor<3x3xf32>) -> (tensor<3xf32>, tensor<3x3xf32>, tensor<3x3xf32>) {
    %abs.arg0.0 = stablehlo.abs %arg0 : tensor<3x3xf32>
    %constant.0xFF800000.f32 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %reduce.arg0.0 = stablehlo.reduce(%abs.arg0.0 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [0, 1] : (tensor<3x3xf32>, tensor<f32>) -> tensor<f32>
    %bitcast_convert.arg0.0 = stablehlo.bitcast_convert %reduce.arg0.0 : (tensor<f32>) -> tensor<i32>
    %constant.2139095040.i32 = stablehlo.constant dense<2139095040> : tensor<i32>
    %and_2139095040.arg0.0 = stablehlo.and %bitcast_convert.arg0.0, %constant.2139095040.i32 : tensor<i32>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %compare.arg0.0 = stablehlo.compare EQ, %and_2139095040.arg0.0, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %bitcast_convert.arg0.1 = stablehlo.bitcast_convert %and_2139095040.arg0.0 : (tensor<i32>) -> tensor<f32>
    %constant.8.507059e37.f32 = stablehlo.constant dense<8.507059e+37> : tensor<f32>
    %minimum_8_507059e37.arg0.0 = stablehlo.minimum %bitcast_convert.arg0.1, %constant.8.507059e37.f32 : tensor<f32>
    %constant.1.0.f32 = stablehlo.constant dense<1.0> : tensor<f32>
    %select.arg0.0 = stablehlo.select %compare.arg0.0, %constant.1.0.f32, %minimum_8_507059e37.arg0.0 : tensor<i1>, tensor<f32>
    %broadcast_in_dim.arg0.0 = stablehlo.broadcast_in_dim %select.arg0.0, dims = [] : (tensor<f32>) -> tensor<3x3xf32>
    %divide.arg0.0 = stablehlo.divide %arg0, %broadcast_in_dim.arg0.0 : tensor<3x3xf32>
    %iota.0 = stablehlo.iota dim = 0 : tensor<3xi64>
    %convert.0 = stablehlo.convert %iota.0 : (tensor<3xi64>) -> tensor<3xi32>
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %constant.0.0.3xf32 = stablehlo.constant dense<0.0> : tensor<3xf32>
    %constant.0.0.3x3xf32 = stablehlo.constant dense<0.0> : tensor<3x3xf32>
    %while.arg0.0, %while.arg0.1, %while.arg0.2, %while.arg0.3, %while.arg0.4, %while.arg0.5, %while.arg0.6, %while.arg0.7, %while.arg0.8 = stablehlo.while(%carry.arg0.0 = %constant.0.i64, %carry.arg0.1 = %constant.0.i32, %carry.arg0.2 = %divide.arg0.0, %carry.arg0.3 = %constant.0.0.3xf32, %carry.arg0.4 = %constant.0.0.3xf32, %carry.arg0.5 = %constant.0.0.3x3xf32, %carry.arg0.6 = %constant.0.0.3xf32, %carry.arg0.7 = %constant.0.0.3x3xf32, %carry.arg0.8 = %constant.0.0.3xf32) : tensor<i64>, tensor<i32>, tensor<3x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3x3xf32>, tensor<3xf32>, tensor<3x3xf32>, tensor<3xf32>
    cond {
      %constant.3.i64 = stablehlo.constant dense<3> : tensor<i64>
      %compare.arg0.1 = stablehlo.compare LT, %carry.arg0.0, %constant.3.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.arg0.1 : tensor<i1>
    } do {
      %transpose.arg0.0 = stablehlo.transpose %carry.arg0.2, dims = [1, 0] : (tensor<3x3xf32>) -> tensor<3x3xf32>
      %convert.arg0.0 = stablehlo.convert %carry.arg0.1 : (tensor<i32>) -> tensor<i64>
      %gather.arg0.0 = "stablehlo.gather"(%transpose.arg0.0, %convert.arg0.0) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1, 3>}> : (tensor<3x3xf32>, tensor<i64>) -> tensor<3xf32>
      %broadcast_in_dim.arg0.1 = stablehlo.broadcast_in_dim %carry.arg0.1, dims = [] : (tensor<i32>) -> tensor<3xi32>
      %compare.arg0.2 = stablehlo.compare GE, %convert.0, %broadcast_in_dim.arg0.1 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi1>
      %select.arg0.1 = stablehlo.select %compare.arg0.2, %gather.arg0.0, %constant.0.0.3xf32 : tensor<3xi1>, tensor<3xf32>
      %abs.arg0.1 = stablehlo.abs %select.arg0.1 : tensor<3xf32>
      %reduce.arg0.1 = stablehlo.reduce(%abs.arg0.1 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [0] : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
      %bitcast_convert.arg0.2 = stablehlo.bitcast_convert %reduce.arg0.1 : (tensor<f32>) -> tensor<i32>
      %and_2139095040.arg0.1 = stablehlo.and %bitcast_convert.arg0.2, %constant.2139095040.i32 : tensor<i32>
      %compare.arg0.3 = stablehlo.compare EQ, %and_2139095040.arg0.1, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %bitcast_convert.arg0.3 = stablehlo.bitcast_convert %and_2139095040.arg0.1 : (tensor<i32>) -> tensor<f32>
      %minimum_8_507059e37.arg0.1 = stablehlo.minimum %bitcast_convert.arg0.3, %constant.8.507059e37.f32 : tensor<f32>
      %select.arg0.2 = stablehlo.select %compare.arg0.3, %constant.1.0.f32, %minimum_8_507059e37.arg0.1 : tensor<i1>, tensor<f32>
      %broadcast_in_dim.arg0.2 = stablehlo.broadcast_in_dim %select.arg0.2, dims = [] : (tensor<f32>) -> tensor<3xf32>
      %divide.arg0.1 = stablehlo.divide %select.arg0.1, %broadcast_in_dim.arg0.2 : tensor<3xf32>
      %gather.arg0.1 = "stablehlo.gather"(%divide.arg0.1, %convert.arg0.0) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1>}> : (tensor<3xf32>, tensor<i64>) -> tensor<f32>
      %compare.arg0.4 = stablehlo.compare GT, %convert.0, %broadcast_in_dim.arg0.1 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi1>
      %multiply.arg0.0 = stablehlo.multiply %divide.arg0.1, %divide.arg0.1 : tensor<3xf32>
      %select.arg0.3 = stablehlo.select %compare.arg0.4, %multiply.arg0.0, %constant.0.0.3xf32 : tensor<3xi1>, tensor<3xf32>
      %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
      %reduce.arg0.2 = stablehlo.reduce(%select.arg0.3 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0] : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
      %compare.arg0.5 = stablehlo.compare EQ, %reduce.arg0.2, %constant.0.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %multiply.arg0.1 = stablehlo.multiply %gather.arg0.1, %gather.arg0.1 : tensor<f32>
      %add.arg0.0 = stablehlo.add %reduce.arg0.2, %multiply.arg0.1 : tensor<f32>
      %sqrt.arg0.0 = stablehlo.sqrt %add.arg0.0 : tensor<f32>
      %bitcast_convert.arg0.4 = stablehlo.bitcast_convert %sqrt.arg0.0 : (tensor<f32>) -> tensor<i32>
      %compare.arg0.6 = stablehlo.compare LT, %bitcast_convert.arg0.4, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %bitcast_convert.arg0.5 = stablehlo.bitcast_convert %gather.arg0.1 : (tensor<f32>) -> tensor<i32>
      %compare.arg0.7 = stablehlo.compare LT, %bitcast_convert.arg0.5, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %compare.arg0.8 = stablehlo.compare EQ, %compare.arg0.6, %compare.arg0.7 : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %negate.arg0.0 = stablehlo.negate %sqrt.arg0.0 : tensor<f32>
      %select.arg0.4 = stablehlo.select %compare.arg0.8, %sqrt.arg0.0, %negate.arg0.0 : tensor<i1>, tensor<f32>
      %negate.arg0.1 = stablehlo.negate %select.arg0.4 : tensor<f32>
      %select.arg0.5 = stablehlo.select %compare.arg0.5, %gather.arg0.1, %negate.arg0.1 : tensor<i1>, tensor<f32>
      %subtract.arg0.0 = stablehlo.subtract %gather.arg0.1, %select.arg0.5 : tensor<f32>
      %select.arg0.6 = stablehlo.select %compare.arg0.5, %constant.1.0.f32, %subtract.arg0.0 : tensor<i1>, tensor<f32>
      %broadcast_in_dim.arg0.3 = stablehlo.broadcast_in_dim %select.arg0.6, dims = [] : (tensor<f32>) -> tensor<3xf32>
      %divide.arg0.2 = stablehlo.divide %divide.arg0.1, %broadcast_in_dim.arg0.3 : tensor<3xf32>
      %compare.arg0.9 = stablehlo.compare EQ, %convert.0, %broadcast_in_dim.arg0.1 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi1>
      %convert.arg0.1 = stablehlo.convert %compare.arg0.9 : (tensor<3xi1>) -> tensor<3xf32>
      %select.arg0.7 = stablehlo.select %compare.arg0.4, %divide.arg0.2, %convert.arg0.1 : tensor<3xi1>, tensor<3xf32>
      %subtract.arg0.1 = stablehlo.subtract %select.arg0.5, %gather.arg0.1 : tensor<f32>
      %divide.arg0.3 = stablehlo.divide %subtract.arg0.1, %select.arg0.5 : tensor<f32>
      %select.arg0.8 = stablehlo.select %compare.arg0.5, %constant.0.0.f32, %divide.arg0.3 : tensor<i1>, tensor<f32>
      %multiply.arg0.2 = stablehlo.multiply %select.arg0.5, %select.arg0.2 : tensor<f32>
      %dot_general.arg0.0 = stablehlo.dot_general %select.arg0.7, %carry.arg0.2, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<3xf32>, tensor<3x3xf32>) -> tensor<3xf32>
      %broadcast_in_dim.arg0.4 = stablehlo.broadcast_in_dim %select.arg0.8, dims = [] : (tensor<f32>) -> tensor<3xf32>
      %multiply.arg0.3 = stablehlo.multiply %broadcast_in_dim.arg0.4, %dot_general.arg0.0 : tensor<3xf32>
      %gather.arg0.2 = "stablehlo.gather"(%carry.arg0.2, %convert.arg0.0) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1, 3>}> : (tensor<3x3xf32>, tensor<i64>) -> tensor<3xf32>
      %subtract.arg0.2 = stablehlo.subtract %gather.arg0.2, %multiply.arg0.3 : tensor<3xf32>
      %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
      %add_1.arg0.0 = stablehlo.add %carry.arg0.1, %constant.1.i32 : tensor<i32>
      %broadcast_in_dim.arg0.5 = stablehlo.broadcast_in_dim %add_1.arg0.0, dims = [] : (tensor<i32>) -> tensor<3xi32>
      %compare.arg0.10 = stablehlo.compare GE, %convert.0, %broadcast_in_dim.arg0.5 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi1>
      %select.arg0.9 = stablehlo.select %compare.arg0.10, %subtract.arg0.2, %constant.0.0.3xf32 : tensor<3xi1>, tensor<3xf32>
      %abs.arg0.2 = stablehlo.abs %select.arg0.9 : tensor<3xf32>
      %reduce.arg0.3 = stablehlo.reduce(%abs.arg0.2 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [0] : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
      %bitcast_convert.arg0.6 = stablehlo.bitcast_convert %reduce.arg0.3 : (tensor<f32>) -> tensor<i32>
      %and_2139095040.arg0.2 = stablehlo.and %bitcast_convert.arg0.6, %constant.2139095040.i32 : tensor<i32>
      %compare.arg0.11 = stablehlo.compare EQ, %and_2139095040.arg0.2, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %bitcast_convert.arg0.7 = stablehlo.bitcast_convert %and_2139095040.arg0.2 : (tensor<i32>) -> tensor<f32>
      %minimum_8_507059e37.arg0.2 = stablehlo.minimum %bitcast_convert.arg0.7, %constant.8.507059e37.f32 : tensor<f32>
      %select.arg0.10 = stablehlo.select %compare.arg0.11, %constant.1.0.f32, %minimum_8_507059e37.arg0.2 : tensor<i1>, tensor<f32>
      %broadcast_in_dim.arg0.6 = stablehlo.broadcast_in_dim %select.arg0.10, dims = [] : (tensor<f32>) -> tensor<3xf32>
      %divide.arg0.4 = stablehlo.divide %select.arg0.9, %broadcast_in_dim.arg0.6 : tensor<3xf32>
      %convert.arg0.2 = stablehlo.convert %add_1.arg0.0 : (tensor<i32>) -> tensor<i64>
      %gather.arg0.3 = "stablehlo.gather"(%divide.arg0.4, %convert.arg0.2) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1>}> : (tensor<3xf32>, tensor<i64>) -> tensor<f32>
      %compare.arg0.12 = stablehlo.compare GT, %convert.0, %broadcast_in_dim.arg0.5 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi1>
      %multiply.arg0.4 = stablehlo.multiply %divide.arg0.4, %divide.arg0.4 : tensor<3xf32>
      %select.arg0.11 = stablehlo.select %compare.arg0.12, %multiply.arg0.4, %constant.0.0.3xf32 : tensor<3xi1>, tensor<3xf32>
      %reduce.arg0.4 = stablehlo.reduce(%select.arg0.11 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0] : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
      %compare.arg0.13 = stablehlo.compare EQ, %reduce.arg0.4, %constant.0.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %multiply.arg0.5 = stablehlo.multiply %gather.arg0.3, %gather.arg0.3 : tensor<f32>
      %add.arg0.1 = stablehlo.add %reduce.arg0.4, %multiply.arg0.5 : tensor<f32>
      %sqrt.arg0.1 = stablehlo.sqrt %add.arg0.1 : tensor<f32>
      %bitcast_convert.arg0.8 = stablehlo.bitcast_convert %sqrt.arg0.1 : (tensor<f32>) -> tensor<i32>
      %compare.arg0.14 = stablehlo.compare LT, %bitcast_convert.arg0.8, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %bitcast_convert.arg0.9 = stablehlo.bitcast_convert %gather.arg0.3 : (tensor<f32>) -> tensor<i32>
      %compare.arg0.15 = stablehlo.compare LT, %bitcast_convert.arg0.9, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %compare.arg0.16 = stablehlo.compare EQ, %compare.arg0.14, %compare.arg0.15 : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %negate.arg0.2 = stablehlo.negate %sqrt.arg0.1 : tensor<f32>
      %select.arg0.12 = stablehlo.select %compare.arg0.16, %sqrt.arg0.1, %negate.arg0.2 : tensor<i1>, tensor<f32>
      %negate.arg0.3 = stablehlo.negate %select.arg0.12 : tensor<f32>
      %select.arg0.13 = stablehlo.select %compare.arg0.13, %gather.arg0.3, %negate.arg0.3 : tensor<i1>, tensor<f32>
      %subtract.arg0.3 = stablehlo.subtract %gather.arg0.3, %select.arg0.13 : tensor<f32>
      %select.arg0.14 = stablehlo.select %compare.arg0.13, %constant.1.0.f32, %subtract.arg0.3 : tensor<i1>, tensor<f32>
      %broadcast_in_dim.arg0.7 = stablehlo.broadcast_in_dim %select.arg0.14, dims = [] : (tensor<f32>) -> tensor<3xf32>
      %divide.arg0.5 = stablehlo.divide %divide.arg0.4, %broadcast_in_dim.arg0.7 : tensor<3xf32>
      %compare.arg0.17 = stablehlo.compare EQ, %convert.0, %broadcast_in_dim.arg0.5 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi1>
      %convert.arg0.3 = stablehlo.convert %compare.arg0.17 : (tensor<3xi1>) -> tensor<3xf32>
      %select.arg0.15 = stablehlo.select %compare.arg0.12, %divide.arg0.5, %convert.arg0.3 : tensor<3xi1>, tensor<3xf32>
      %subtract.arg0.4 = stablehlo.subtract %select.arg0.13, %gather.arg0.3 : tensor<f32>
      %divide.arg0.6 = stablehlo.divide %subtract.arg0.4, %select.arg0.13 : tensor<f32>
      %select.arg0.16 = stablehlo.select %compare.arg0.13, %constant.0.0.f32, %divide.arg0.6 : tensor<i1>, tensor<f32>
      %multiply.arg0.6 = stablehlo.multiply %select.arg0.13, %select.arg0.10 : tensor<f32>
      %broadcast_in_dim.arg0.8 = stablehlo.broadcast_in_dim %select.arg0.15, dims = [1] : (tensor<3xf32>) -> tensor<3x3xf32>
      %multiply.arg0.7 = stablehlo.multiply %carry.arg0.2, %broadcast_in_dim.arg0.8 : tensor<3x3xf32>
      %reduce.arg0.5 = stablehlo.reduce(%multiply.arg0.7 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<3x3xf32>, tensor<f32>) -> tensor<3xf32>
      %multiply.arg0.8 = stablehlo.multiply %multiply.arg0.3, %select.arg0.15 : tensor<3xf32>
      %reduce.arg0.6 = stablehlo.reduce(%multiply.arg0.8 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0] : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
      %broadcast_in_dim.arg0.9 = stablehlo.broadcast_in_dim %reduce.arg0.6, dims = [] : (tensor<f32>) -> tensor<3xf32>
      %multiply.arg0.9 = stablehlo.multiply %select.arg0.7, %broadcast_in_dim.arg0.9 : tensor<3xf32>
      %subtract.arg0.5 = stablehlo.subtract %reduce.arg0.5, %multiply.arg0.9 : tensor<3xf32>
      %broadcast_in_dim.arg0.10 = stablehlo.broadcast_in_dim %select.arg0.16, dims = [] : (tensor<f32>) -> tensor<3xf32>
      %multiply.arg0.10 = stablehlo.multiply %broadcast_in_dim.arg0.10, %subtract.arg0.5 : tensor<3xf32>
      %broadcast_in_dim.arg0.11 = stablehlo.broadcast_in_dim %select.arg0.7, dims = [0] : (tensor<3xf32>) -> tensor<3x3xf32>
      %broadcast_in_dim.arg0.12 = stablehlo.broadcast_in_dim %multiply.arg0.3, dims = [1] : (tensor<3xf32>) -> tensor<3x3xf32>
      %multiply.arg0.11 = stablehlo.multiply %broadcast_in_dim.arg0.11, %broadcast_in_dim.arg0.12 : tensor<3x3xf32>
      %subtract.arg0.6 = stablehlo.subtract %carry.arg0.2, %multiply.arg0.11 : tensor<3x3xf32>
      %broadcast_in_dim.arg0.13 = stablehlo.broadcast_in_dim %multiply.arg0.10, dims = [0] : (tensor<3xf32>) -> tensor<3x3xf32>
      %multiply.arg0.12 = stablehlo.multiply %broadcast_in_dim.arg0.13, %broadcast_in_dim.arg0.8 : tensor<3x3xf32>
      %subtract.arg0.7 = stablehlo.subtract %subtract.arg0.6, %multiply.arg0.12 : tensor<3x3xf32>
      %broadcast_in_dim.arg0.14 = stablehlo.broadcast_in_dim %multiply.arg0.2, dims = [] : (tensor<f32>) -> tensor<1xf32>
      %dynamic_update_slice.arg0.0 = stablehlo.dynamic_update_slice %carry.arg0.3, %broadcast_in_dim.arg0.14, %carry.arg0.0 : (tensor<3xf32>, tensor<1xf32>, tensor<i64>) -> tensor<3xf32>
      %broadcast_in_dim.arg0.15 = stablehlo.broadcast_in_dim %multiply.arg0.6, dims = [] : (tensor<f32>) -> tensor<1xf32>
      %dynamic_update_slice.arg0.1 = stablehlo.dynamic_update_slice %carry.arg0.4, %broadcast_in_dim.arg0.15, %carry.arg0.0 : (tensor<3xf32>, tensor<1xf32>, tensor<i64>) -> tensor<3xf32>
      %broadcast_in_dim.arg0.16 = stablehlo.broadcast_in_dim %select.arg0.7, dims = [1] : (tensor<3xf32>) -> tensor<1x3xf32>
      %dynamic_update_slice.arg0.2 = stablehlo.dynamic_update_slice %carry.arg0.5, %broadcast_in_dim.arg0.16, %carry.arg0.0, %constant.0.i64 : (tensor<3x3xf32>, tensor<1x3xf32>, tensor<i64>, tensor<i64>) -> tensor<3x3xf32>
      %broadcast_in_dim.arg0.17 = stablehlo.broadcast_in_dim %select.arg0.8, dims = [] : (tensor<f32>) -> tensor<1xf32>
      %dynamic_update_slice.arg0.3 = stablehlo.dynamic_update_slice %carry.arg0.6, %broadcast_in_dim.arg0.17, %carry.arg0.0 : (tensor<3xf32>, tensor<1xf32>, tensor<i64>) -> tensor<3xf32>
      %broadcast_in_dim.arg0.18 = stablehlo.broadcast_in_dim %select.arg0.15, dims = [1] : (tensor<3xf32>) -> tensor<1x3xf32>
      %dynamic_update_slice.arg0.4 = stablehlo.dynamic_update_slice %carry.arg0.7, %broadcast_in_dim.arg0.18, %carry.arg0.0, %constant.0.i64 : (tensor<3x3xf32>, tensor<1x3xf32>, tensor<i64>, tensor<i64>) -> tensor<3x3xf32>
      %broadcast_in_dim.arg0.19 = stablehlo.broadcast_in_dim %select.arg0.16, dims = [] : (tensor<f32>) -> tensor<1xf32>
      %dynamic_update_slice.arg0.5 = stablehlo.dynamic_update_slice %carry.arg0.8, %broadcast_in_dim.arg0.19, %carry.arg0.0 : (tensor<3xf32>, tensor<1xf32>, tensor<i64>) -> tensor<3xf32>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.arg0.1 = stablehlo.add %carry.arg0.0, %constant.1.i64 : tensor<i64>
      stablehlo.return %add_1.arg0.1, %add_1.arg0.0, %subtract.arg0.7, %dynamic_update_slice.arg0.0, %dynamic_update_slice.arg0.1, %dynamic_update_slice.arg0.2, %dynamic_update_slice.arg0.3, %dynamic_update_slice.arg0.4, %dynamic_update_slice.arg0.5 : tensor<i64>, tensor<i32>, tensor<3x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3x3xf32>, tensor<3xf32>, tensor<3x3xf32>, tensor<3xf32>
    }
    %abs.arg0.3 = stablehlo.abs %while.arg0.3 : tensor<3xf32>
    %abs.arg0.4 = stablehlo.abs %while.arg0.4 : tensor<3xf32>
    %maximum.arg0.0 = stablehlo.maximum %abs.arg0.3, %abs.arg0.4 : tensor<3xf32>
    %reduce.arg0.7 = stablehlo.reduce(%maximum.arg0.0 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [0] : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
    %constant.5.9604645e-08.f32 = stablehlo.constant dense<5.9604645e-08> : tensor<f32>
    %multiply_5_9604645e-08.arg0.0 = stablehlo.multiply %constant.5.9604645e-08.f32, %reduce.arg0.7 : tensor<f32>
    %broadcast_in_dim.arg0.20 = stablehlo.broadcast_in_dim %multiply_5_9604645e-08.arg0.0, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %compare.arg0.18 = stablehlo.compare GT, %abs.arg0.4, %broadcast_in_dim.arg0.20 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %select.arg0.17 = stablehlo.select %compare.arg0.18, %while.arg0.4, %constant.0.0.3xf32 : tensor<3xi1>, tensor<3xf32>
    %broadcast_in_dim.0 = stablehlo.broadcast_in_dim %iota.0, dims = [1] : (tensor<3xi64>) -> tensor<3x3xi64>
    %broadcast_in_dim.1 = stablehlo.broadcast_in_dim %iota.0, dims = [0] : (tensor<3xi64>) -> tensor<3x3xi64>
    %subtract.0 = stablehlo.subtract %broadcast_in_dim.0, %broadcast_in_dim.1 : tensor<3x3xi64>
    %constant.0.3x3xi64 = stablehlo.constant dense<0> : tensor<3x3xi64>
    %compare.0 = stablehlo.compare EQ, %subtract.0, %constant.0.3x3xi64 : (tensor<3x3xi64>, tensor<3x3xi64>) -> tensor<3x3xi1>
    %convert.1 = stablehlo.convert %compare.0 : (tensor<3x3xi1>) -> tensor<3x3xf32>
    %compare.arg0.19 = stablehlo.compare NE, %select.arg0.17, %constant.0.0.3xf32 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %constant.false.i1 = stablehlo.constant dense<false> : tensor<i1>
    %reduce.arg0.8 = stablehlo.reduce(%compare.arg0.19 init: %constant.false.i1) applies stablehlo.or across dimensions = [0] : (tensor<3xi1>, tensor<i1>) -> tensor<i1>
    %while.arg0.9, %while.arg0.10, %while.arg0.11, %while.arg0.12, %while.arg0.13, %while.arg0.14 = stablehlo.while(%carry.arg0.9 = %reduce.arg0.8, %carry.arg0.10 = %constant.0.i32, %carry.arg0.11 = %while.arg0.3, %carry.arg0.12 = %select.arg0.17, %carry.arg0.13 = %convert.1, %carry.arg0.14 = %convert.1) : tensor<i1>, tensor<i32>, tensor<3xf32>, tensor<3xf32>, tensor<3x3xf32>, tensor<3x3xf32>
    cond {
      stablehlo.return %carry.arg0.9 : tensor<i1>
    } do {
      %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
      %add_1.arg0.2 = stablehlo.add %carry.arg0.10, %constant.1.i32 : tensor<i32>
      %compare.arg0.20 = stablehlo.compare NE, %carry.arg0.12, %constant.0.0.3xf32 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
      %slice.arg0.0 = stablehlo.slice %carry.arg0.12 [0:2] : (tensor<3xf32>) -> tensor<2xf32>
      %constant.0.0.1xf32 = stablehlo.constant dense<0.0> : tensor<1xf32>
      %concatenate.arg0.0 = stablehlo.concatenate %constant.0.0.1xf32, %slice.arg0.0, dim = 0 : (tensor<1xf32>, tensor<2xf32>) -> tensor<3xf32>
      %compare.arg0.21 = stablehlo.compare NE, %concatenate.arg0.0, %constant.0.0.3xf32 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
      %or.arg0.0 = stablehlo.or %compare.arg0.20, %compare.arg0.21 : tensor<3xi1>
      %abs.arg0.5 = stablehlo.abs %carry.arg0.11 : tensor<3xf32>
      %broadcast_in_dim.arg0.21 = stablehlo.broadcast_in_dim %multiply_5_9604645e-08.arg0.0, dims = [] : (tensor<f32>) -> tensor<3xf32>
      %compare.arg0.22 = stablehlo.compare GT, %abs.arg0.5, %broadcast_in_dim.arg0.21 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
      %select.arg0.18 = stablehlo.select %compare.arg0.22, %carry.arg0.11, %constant.0.0.3xf32 : tensor<3xi1>, tensor<3xf32>
      %select.arg0.19 = stablehlo.select %or.arg0.0, %select.arg0.18, %carry.arg0.11 : tensor<3xi1>, tensor<3xf32>
      %constant.0.3xi32 = stablehlo.constant dense<0> : tensor<3xi32>
      %select.arg0.20 = stablehlo.select %compare.arg0.20, %convert.0, %constant.0.3xi32 : tensor<3xi1>, tensor<3xi32>
      %constant.-2147483648.i32 = stablehlo.constant dense<-2147483648> : tensor<i32>
      %reduce.arg0.9 = stablehlo.reduce(%select.arg0.20 init: %constant.-2147483648.i32) applies stablehlo.maximum across dimensions = [0] : (tensor<3xi32>, tensor<i32>) -> tensor<i32>
      %convert.arg0.4 = stablehlo.convert %reduce.arg0.9 : (tensor<i32>) -> tensor<i64>
      %gather.arg0.4 = "stablehlo.gather"(%select.arg0.19, %convert.arg0.4) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1>}> : (tensor<3xf32>, tensor<i64>) -> tensor<f32>
      %gather.arg0.5 = "stablehlo.gather"(%carry.arg0.12, %convert.arg0.4) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1>}> : (tensor<3xf32>, tensor<i64>) -> tensor<f32>
      %add_1.arg0.3 = stablehlo.add %reduce.arg0.9, %constant.1.i32 : tensor<i32>
      %convert.arg0.5 = stablehlo.convert %add_1.arg0.3 : (tensor<i32>) -> tensor<i64>
      %gather.arg0.6 = "stablehlo.gather"(%select.arg0.19, %convert.arg0.5) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1>}> : (tensor<3xf32>, tensor<i64>) -> tensor<f32>
      %abs.arg0.6 = stablehlo.abs %gather.arg0.4 : tensor<f32>
      %abs.arg0.7 = stablehlo.abs %gather.arg0.5 : tensor<f32>
      %abs.arg0.8 = stablehlo.abs %gather.arg0.6 : tensor<f32>
      %add.arg0.2 = stablehlo.add %abs.arg0.6, %abs.arg0.8 : tensor<f32>
      %subtract.arg0.8 = stablehlo.subtract %abs.arg0.6, %abs.arg0.8 : tensor<f32>
      %multiply.arg0.13 = stablehlo.multiply %add.arg0.2, %add.arg0.2 : tensor<f32>
      %multiply.arg0.14 = stablehlo.multiply %abs.arg0.7, %abs.arg0.7 : tensor<f32>
      %add.arg0.3 = stablehlo.add %multiply.arg0.13, %multiply.arg0.14 : tensor<f32>
      %sqrt.arg0.2 = stablehlo.sqrt %add.arg0.3 : tensor<f32>
      %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
      %add_0.arg0.0 = stablehlo.add %constant.0.0.f32, %sqrt.arg0.2 : tensor<f32>
      %multiply.arg0.15 = stablehlo.multiply %subtract.arg0.8, %subtract.arg0.8 : tensor<f32>
      %add.arg0.4 = stablehlo.add %multiply.arg0.15, %multiply.arg0.14 : tensor<f32>
      %sqrt.arg0.3 = stablehlo.sqrt %add.arg0.4 : tensor<f32>
      %add.arg0.5 = stablehlo.add %add_0.arg0.0, %sqrt.arg0.3 : tensor<f32>
      %constant.2.0.f32 = stablehlo.constant dense<2.0> : tensor<f32>
      %divide_2.arg0.0 = stablehlo.divide %add.arg0.5, %constant.2.0.f32 : tensor<f32>
      %compare.arg0.23 = stablehlo.compare EQ, %select.arg0.19, %constant.0.0.3xf32 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
      %and.arg0.0 = stablehlo.and %or.arg0.0, %compare.arg0.23 : tensor<3xi1>
      %reduce.arg0.10 = stablehlo.reduce(%and.arg0.0 init: %constant.false.i1) applies stablehlo.or across dimensions = [0] : (tensor<3xi1>, tensor<i1>) -> tensor<i1>
      %multiply.arg0.16 = stablehlo.multiply %abs.arg0.6, %abs.arg0.8 : tensor<f32>
      %divide.arg0.7 = stablehlo.divide %multiply.arg0.16, %divide_2.arg0.0 : tensor<f32>
      %select.arg0.21 = stablehlo.select %reduce.arg0.10, %constant.0.0.f32, %divide.arg0.7 : tensor<i1>, tensor<f32>
      %broadcast_in_dim.arg0.22 = stablehlo.broadcast_in_dim %select.arg0.21, dims = [] : (tensor<f32>) -> tensor<3xf32>
      %subtract.arg0.9 = stablehlo.subtract %select.arg0.19, %broadcast_in_dim.arg0.22 : tensor<3xf32>
      %add.arg0.6 = stablehlo.add %select.arg0.19, %broadcast_in_dim.arg0.22 : tensor<3xf32>
      %multiply.arg0.17 = stablehlo.multiply %subtract.arg0.9, %add.arg0.6 : tensor<3xf32>
      %divide.arg0.8 = stablehlo.divide %multiply.arg0.17, %select.arg0.19 : tensor<3xf32>
      %select.arg0.22 = stablehlo.select %compare.arg0.23, %constant.0.0.3xf32, %divide.arg0.8 : tensor<3xi1>, tensor<3xf32>
      %slice.arg0.1 = stablehlo.slice %select.arg0.19 [1:3] : (tensor<3xf32>) -> tensor<2xf32>
      %concatenate.arg0.1 = stablehlo.concatenate %slice.arg0.1, %constant.0.0.1xf32, dim = 0 : (tensor<2xf32>, tensor<1xf32>) -> tensor<3xf32>
      %slice.arg0.2 = stablehlo.slice %carry.arg0.12 [1:3] : (tensor<3xf32>) -> tensor<2xf32>
      %concatenate.arg0.2 = stablehlo.concatenate %slice.arg0.2, %constant.0.0.1xf32, dim = 0 : (tensor<2xf32>, tensor<1xf32>) -> tensor<3xf32>
      %slice.arg0.3 = stablehlo.slice %select.arg0.19 [0:1] : (tensor<3xf32>) -> tensor<1xf32>
      %reshape.arg0.0 = stablehlo.reshape %slice.arg0.3 : (tensor<1xf32>) -> tensor<f32>
      %slice.arg0.4 = stablehlo.slice %carry.arg0.12 [0:1] : (tensor<3xf32>) -> tensor<1xf32>
      %reshape.arg0.1 = stablehlo.reshape %slice.arg0.4 : (tensor<1xf32>) -> tensor<f32>
      %while.arg0.15, %while.arg0.16, %while.arg0.17, %while.arg0.18, %while.arg0.19, %while.arg0.20, %while.arg0.21, %while.arg0.22, %while.arg0.23, %while.arg0.24, %while.arg0.25 = stablehlo.while(%carry.arg0.15 = %constant.0.i64, %carry.arg0.16 = %constant.0.0.f32, %carry.arg0.17 = %constant.0.0.f32, %carry.arg0.18 = %reshape.arg0.0, %carry.arg0.19 = %reshape.arg0.1, %carry.arg0.20 = %constant.0.0.3xf32, %carry.arg0.21 = %constant.0.0.3xf32, %carry.arg0.22 = %constant.0.0.3xf32, %carry.arg0.23 = %constant.0.0.3xf32, %carry.arg0.24 = %constant.0.0.3xf32, %carry.arg0.25 = %constant.0.0.3xf32) : tensor<i64>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>
      cond {
        %constant.3.i64 = stablehlo.constant dense<3> : tensor<i64>
        %compare.arg0.24 = stablehlo.compare LT, %carry.arg0.15, %constant.3.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
        stablehlo.return %compare.arg0.24 : tensor<i1>
      } do {
        %dynamic_slice.arg0.0 = stablehlo.dynamic_slice %concatenate.arg0.0, %carry.arg0.15, sizes = [1] : (tensor<3xf32>, tensor<i64>) -> tensor<1xf32>
        %reshape.arg0.2 = stablehlo.reshape %dynamic_slice.arg0.0 : (tensor<1xf32>) -> tensor<f32>
        %dynamic_slice.arg0.1 = stablehlo.dynamic_slice %select.arg0.22, %carry.arg0.15, sizes = [1] : (tensor<3xf32>, tensor<i64>) -> tensor<1xf32>
        %reshape.arg0.3 = stablehlo.reshape %dynamic_slice.arg0.1 : (tensor<1xf32>) -> tensor<f32>
        %dynamic_slice.arg0.2 = stablehlo.dynamic_slice %concatenate.arg0.1, %carry.arg0.15, sizes = [1] : (tensor<3xf32>, tensor<i64>) -> tensor<1xf32>
        %reshape.arg0.4 = stablehlo.reshape %dynamic_slice.arg0.2 : (tensor<1xf32>) -> tensor<f32>
        %dynamic_slice.arg0.3 = stablehlo.dynamic_slice %concatenate.arg0.2, %carry.arg0.15, sizes = [1] : (tensor<3xf32>, tensor<i64>) -> tensor<1xf32>
        %reshape.arg0.5 = stablehlo.reshape %dynamic_slice.arg0.3 : (tensor<1xf32>) -> tensor<f32>
        %compare.arg0.25 = stablehlo.compare EQ, %reshape.arg0.2, %constant.0.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
        %select.arg0.23 = stablehlo.select %compare.arg0.25, %reshape.arg0.3, %carry.arg0.16 : tensor<i1>, tensor<f32>
        %select.arg0.24 = stablehlo.select %compare.arg0.25, %carry.arg0.19, %carry.arg0.17 : tensor<i1>, tensor<f32>
        %multiply.arg0.18 = stablehlo.multiply %select.arg0.23, %select.arg0.23 : tensor<f32>
        %multiply.arg0.19 = stablehlo.multiply %select.arg0.24, %select.arg0.24 : tensor<f32>
        %add.arg0.7 = stablehlo.add %multiply.arg0.18, %multiply.arg0.19 : tensor<f32>
        %compare.arg0.26 = stablehlo.compare EQ, %select.arg0.24, %constant.0.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
        %constant.9.8607613e-32.f32 = stablehlo.constant dense<9.8607613e-32> : tensor<f32>
        %compare.arg0.27 = stablehlo.compare LT, %add.arg0.7, %constant.9.8607613e-32.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
        %or.arg0.1 = stablehlo.or %compare.arg0.26, %compare.arg0.27 : tensor<i1>
        %sqrt.arg0.4 = stablehlo.sqrt %add.arg0.7 : tensor<f32>
        %divide.arg0.9 = stablehlo.divide %select.arg0.23, %sqrt.arg0.4 : tensor<f32>
        %select.arg0.25 = stablehlo.select %or.arg0.1, %constant.1.0.f32, %divide.arg0.9 : tensor<i1>, tensor<f32>
        %divide.arg0.10 = stablehlo.divide %select.arg0.24, %sqrt.arg0.4 : tensor<f32>
        %select.arg0.26 = stablehlo.select %or.arg0.1, %constant.0.0.f32, %divide.arg0.10 : tensor<i1>, tensor<f32>
        %select.arg0.27 = stablehlo.select %or.arg0.1, %select.arg0.23, %sqrt.arg0.4 : tensor<i1>, tensor<f32>
        %multiply.arg0.20 = stablehlo.multiply %select.arg0.26, %reshape.arg0.4 : tensor<f32>
        %multiply.arg0.21 = stablehlo.multiply %select.arg0.25, %reshape.arg0.4 : tensor<f32>
        %multiply.arg0.22 = stablehlo.multiply %select.arg0.25, %carry.arg0.18 : tensor<f32>
        %multiply.arg0.23 = stablehlo.multiply %select.arg0.26, %carry.arg0.19 : tensor<f32>
        %add.arg0.8 = stablehlo.add %multiply.arg0.22, %multiply.arg0.23 : tensor<f32>
        %multiply.arg0.24 = stablehlo.multiply %select.arg0.25, %carry.arg0.19 : tensor<f32>
        %multiply.arg0.25 = stablehlo.multiply %select.arg0.26, %carry.arg0.18 : tensor<f32>
        %subtract.arg0.10 = stablehlo.subtract %multiply.arg0.24, %multiply.arg0.25 : tensor<f32>
        %multiply.arg0.26 = stablehlo.multiply %add.arg0.8, %add.arg0.8 : tensor<f32>
        %multiply.arg0.27 = stablehlo.multiply %multiply.arg0.20, %multiply.arg0.20 : tensor<f32>
        %add.arg0.9 = stablehlo.add %multiply.arg0.26, %multiply.arg0.27 : tensor<f32>
        %compare.arg0.28 = stablehlo.compare EQ, %multiply.arg0.20, %constant.0.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
        %compare.arg0.29 = stablehlo.compare LT, %add.arg0.9, %constant.9.8607613e-32.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
        %or.arg0.2 = stablehlo.or %compare.arg0.28, %compare.arg0.29 : tensor<i1>
        %sqrt.arg0.5 = stablehlo.sqrt %add.arg0.9 : tensor<f32>
        %divide.arg0.11 = stablehlo.divide %add.arg0.8, %sqrt.arg0.5 : tensor<f32>
        %select.arg0.28 = stablehlo.select %or.arg0.2, %constant.1.0.f32, %divide.arg0.11 : tensor<i1>, tensor<f32>
        %divide.arg0.12 = stablehlo.divide %multiply.arg0.20, %sqrt.arg0.5 : tensor<f32>
        %select.arg0.29 = stablehlo.select %or.arg0.2, %constant.0.0.f32, %divide.arg0.12 : tensor<i1>, tensor<f32>
        %select.arg0.30 = stablehlo.select %or.arg0.2, %add.arg0.8, %sqrt.arg0.5 : tensor<i1>, tensor<f32>
        %multiply.arg0.28 = stablehlo.multiply %select.arg0.28, %subtract.arg0.10 : tensor<f32>
        %multiply.arg0.29 = stablehlo.multiply %select.arg0.29, %multiply.arg0.21 : tensor<f32>
        %add.arg0.10 = stablehlo.add %multiply.arg0.28, %multiply.arg0.29 : tensor<f32>
        %multiply.arg0.30 = stablehlo.multiply %select.arg0.28, %multiply.arg0.21 : tensor<f32>
        %multiply.arg0.31 = stablehlo.multiply %select.arg0.29, %subtract.arg0.10 : tensor<f32>
        %subtract.arg0.11 = stablehlo.subtract %multiply.arg0.30, %multiply.arg0.31 : tensor<f32>
        %multiply.arg0.32 = stablehlo.multiply %select.arg0.29, %reshape.arg0.5 : tensor<f32>
        %multiply.arg0.33 = stablehlo.multiply %select.arg0.28, %reshape.arg0.5 : tensor<f32>
        %select.arg0.31 = stablehlo.select %compare.arg0.25, %constant.0.0.f32, %select.arg0.27 : tensor<i1>, tensor<f32>
        %broadcast_in_dim.arg0.23 = stablehlo.broadcast_in_dim %select.arg0.30, dims = [] : (tensor<f32>) -> tensor<1xf32>
        %dynamic_update_slice.arg0.6 = stablehlo.dynamic_update_slice %carry.arg0.20, %broadcast_in_dim.arg0.23, %carry.arg0.15 : (tensor<3xf32>, tensor<1xf32>, tensor<i64>) -> tensor<3xf32>
        %broadcast_in_dim.arg0.24 = stablehlo.broadcast_in_dim %select.arg0.31, dims = [] : (tensor<f32>) -> tensor<1xf32>
        %dynamic_update_slice.arg0.7 = stablehlo.dynamic_update_slice %carry.arg0.21, %broadcast_in_dim.arg0.24, %carry.arg0.15 : (tensor<3xf32>, tensor<1xf32>, tensor<i64>) -> tensor<3xf32>
        %broadcast_in_dim.arg0.25 = stablehlo.broadcast_in_dim %select.arg0.28, dims = [] : (tensor<f32>) -> tensor<1xf32>
        %dynamic_update_slice.arg0.8 = stablehlo.dynamic_update_slice %carry.arg0.22, %broadcast_in_dim.arg0.25, %carry.arg0.15 : (tensor<3xf32>, tensor<1xf32>, tensor<i64>) -> tensor<3xf32>
        %broadcast_in_dim.arg0.26 = stablehlo.broadcast_in_dim %select.arg0.29, dims = [] : (tensor<f32>) -> tensor<1xf32>
        %dynamic_update_slice.arg0.9 = stablehlo.dynamic_update_slice %carry.arg0.23, %broadcast_in_dim.arg0.26, %carry.arg0.15 : (tensor<3xf32>, tensor<1xf32>, tensor<i64>) -> tensor<3xf32>
        %broadcast_in_dim.arg0.27 = stablehlo.broadcast_in_dim %select.arg0.25, dims = [] : (tensor<f32>) -> tensor<1xf32>
        %dynamic_update_slice.arg0.10 = stablehlo.dynamic_update_slice %carry.arg0.24, %broadcast_in_dim.arg0.27, %carry.arg0.15 : (tensor<3xf32>, tensor<1xf32>, tensor<i64>) -> tensor<3xf32>
        %broadcast_in_dim.arg0.28 = stablehlo.broadcast_in_dim %select.arg0.26, dims = [] : (tensor<f32>) -> tensor<1xf32>
        %dynamic_update_slice.arg0.11 = stablehlo.dynamic_update_slice %carry.arg0.25, %broadcast_in_dim.arg0.28, %carry.arg0.15 : (tensor<3xf32>, tensor<1xf32>, tensor<i64>) -> tensor<3xf32>
        %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
        %add_1.arg0.4 = stablehlo.add %carry.arg0.15, %constant.1.i64 : tensor<i64>
        stablehlo.return %add_1.arg0.4, %add.arg0.10, %multiply.arg0.32, %subtract.arg0.11, %multiply.arg0.33, %dynamic_update_slice.arg0.6, %dynamic_update_slice.arg0.7, %dynamic_update_slice.arg0.8, %dynamic_update_slice.arg0.9, %dynamic_update_slice.arg0.10, %dynamic_update_slice.arg0.11 : tensor<i64>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>
      }
      %slice.arg0.5 = stablehlo.slice %while.arg0.21 [1:3] : (tensor<3xf32>) -> tensor<2xf32>
      %concatenate.arg0.3 = stablehlo.concatenate %slice.arg0.5, %constant.0.0.1xf32, dim = 0 : (tensor<2xf32>, tensor<1xf32>) -> tensor<3xf32>
      %abs.arg0.9 = stablehlo.abs %while.arg0.20 : tensor<3xf32>
      %constant.4.7683716e-07.3xf32 = stablehlo.constant dense<4.7683716e-07> : tensor<3xf32>
      %multiply_4_7683716e-07.arg0.0 = stablehlo.multiply %constant.4.7683716e-07.3xf32, %abs.arg0.9 : tensor<3xf32>
      %maximum.arg0.1 = stablehlo.maximum %broadcast_in_dim.arg0.21, %multiply_4_7683716e-07.arg0.0 : tensor<3xf32>
      %abs.arg0.10 = stablehlo.abs %concatenate.arg0.3 : tensor<3xf32>
      %compare.arg0.30 = stablehlo.compare GT, %abs.arg0.10, %maximum.arg0.1 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
      %select.arg0.32 = stablehlo.select %compare.arg0.30, %concatenate.arg0.3, %constant.0.0.3xf32 : tensor<3xi1>, tensor<3xf32>
      %slice.arg0.6 = stablehlo.slice %while.arg0.23 [0:2] : (tensor<3xf32>) -> tensor<2xf32>
      %concatenate.arg0.4 = stablehlo.concatenate %constant.0.0.1xf32, %slice.arg0.6, dim = 0 : (tensor<1xf32>, tensor<2xf32>) -> tensor<3xf32>
      %reshape.arg0.6 = stablehlo.reshape %concatenate.arg0.4 : (tensor<3xf32>) -> tensor<3x1xf32>
      %negate.arg0.4 = stablehlo.negate %reshape.arg0.6 : tensor<3x1xf32>
      %reshape.arg0.7 = stablehlo.reshape %negate.arg0.4 : (tensor<3x1xf32>) -> tensor<3xf32>
      %broadcast_in_dim.arg0.29 = stablehlo.broadcast_in_dim %reshape.arg0.7, dims = [0] : (tensor<3xf32>) -> tensor<3x3xf32>
      %slice.arg0.7 = stablehlo.slice %while.arg0.22 [0:2] : (tensor<3xf32>) -> tensor<2xf32>
      %constant.1.0.1xf32 = stablehlo.constant dense<1.0> : tensor<1xf32>
      %concatenate.arg0.5 = stablehlo.concatenate %constant.1.0.1xf32, %slice.arg0.7, dim = 0 : (tensor<1xf32>, tensor<2xf32>) -> tensor<3xf32>
      %broadcast_in_dim.arg0.30 = stablehlo.broadcast_in_dim %concatenate.arg0.5, dims = [0] : (tensor<3xf32>) -> tensor<3x3xf32>
      %multiply.arg0.34 = stablehlo.multiply %broadcast_in_dim.arg0.30, %carry.arg0.13 : tensor<3x3xf32>
      %recurrence.arg0.0 = stablehlo.composite "ferrule.recurrence" %broadcast_in_dim.arg0.29, %multiply.arg0.34 {composite_attributes = {axis = 0, reverse = false}, decomposition = @recurrence_7f9dbae2} : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
      %slice.arg0.8 = stablehlo.slice %recurrence.arg0.0 [0:2, 0:3] : (tensor<3x3xf32>) -> tensor<2x3xf32>
      %broadcast_in_dim.arg0.31 = stablehlo.broadcast_in_dim %slice.arg0.7, dims = [0] : (tensor<2xf32>) -> tensor<2x3xf32>
      %multiply.arg0.35 = stablehlo.multiply %broadcast_in_dim.arg0.31, %slice.arg0.8 : tensor<2x3xf32>
      %slice.arg0.9 = stablehlo.slice %carry.arg0.13 [1:3, 0:3] : (tensor<3x3xf32>) -> tensor<2x3xf32>
      %broadcast_in_dim.arg0.32 = stablehlo.broadcast_in_dim %slice.arg0.6, dims = [0] : (tensor<2xf32>) -> tensor<2x3xf32>
      %multiply.arg0.36 = stablehlo.multiply %broadcast_in_dim.arg0.32, %slice.arg0.9 : tensor<2x3xf32>
      %add.arg0.11 = stablehlo.add %multiply.arg0.35, %multiply.arg0.36 : tensor<2x3xf32>
      %slice.arg0.10 = stablehlo.slice %recurrence.arg0.0 [2:3, 0:3] : (tensor<3x3xf32>) -> tensor<1x3xf32>
      %concatenate.arg0.6 = stablehlo.concatenate %add.arg0.11, %slice.arg0.10, dim = 0 : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<3x3xf32>
      %slice.arg0.11 = stablehlo.slice %while.arg0.25 [0:2] : (tensor<3xf32>) -> tensor<2xf32>
      %concatenate.arg0.7 = stablehlo.concatenate %constant.0.0.1xf32, %slice.arg0.11, dim = 0 : (tensor<1xf32>, tensor<2xf32>) -> tensor<3xf32>
      %reshape.arg0.8 = stablehlo.reshape %concatenate.arg0.7 : (tensor<3xf32>) -> tensor<3x1xf32>
      %negate.arg0.5 = stablehlo.negate %reshape.arg0.8 : tensor<3x1xf32>
      %reshape.arg0.9 = stablehlo.reshape %negate.arg0.5 : (tensor<3x1xf32>) -> tensor<3xf32>
      %broadcast_in_dim.arg0.33 = stablehlo.broadcast_in_dim %reshape.arg0.9, dims = [0] : (tensor<3xf32>) -> tensor<3x3xf32>
      %slice.arg0.12 = stablehlo.slice %while.arg0.24 [0:2] : (tensor<3xf32>) -> tensor<2xf32>
      %concatenate.arg0.8 = stablehlo.concatenate %constant.1.0.1xf32, %slice.arg0.12, dim = 0 : (tensor<1xf32>, tensor<2xf32>) -> tensor<3xf32>
      %broadcast_in_dim.arg0.34 = stablehlo.broadcast_in_dim %concatenate.arg0.8, dims = [0] : (tensor<3xf32>) -> tensor<3x3xf32>
      %multiply.arg0.37 = stablehlo.multiply %broadcast_in_dim.arg0.34, %carry.arg0.14 : tensor<3x3xf32>
      %recurrence.arg0.1 = stablehlo.composite "ferrule.recurrence" %broadcast_in_dim.arg0.33, %multiply.arg0.37 {composite_attributes = {axis = 0, reverse = false}, decomposition = @recurrence_7f9dbae2} : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
      %slice.arg0.13 = stablehlo.slice %recurrence.arg0.1 [0:2, 0:3] : (tensor<3x3xf32>) -> tensor<2x3xf32>
      %broadcast_in_dim.arg0.35 = stablehlo.broadcast_in_dim %slice.arg0.12, dims = [0] : (tensor<2xf32>) -> tensor<2x3xf32>
      %multiply.arg0.38 = stablehlo.multiply %broadcast_in_dim.arg0.35, %slice.arg0.13 : tensor<2x3xf32>
      %slice.arg0.14 = stablehlo.slice %carry.arg0.14 [1:3, 0:3] : (tensor<3x3xf32>) -> tensor<2x3xf32>
      %broadcast_in_dim.arg0.36 = stablehlo.broadcast_in_dim %slice.arg0.11, dims = [0] : (tensor<2xf32>) -> tensor<2x3xf32>
      %multiply.arg0.39 = stablehlo.multiply %broadcast_in_dim.arg0.36, %slice.arg0.14 : tensor<2x3xf32>
      %add.arg0.12 = stablehlo.add %multiply.arg0.38, %multiply.arg0.39 : tensor<2x3xf32>
      %slice.arg0.15 = stablehlo.slice %recurrence.arg0.1 [2:3, 0:3] : (tensor<3x3xf32>) -> tensor<1x3xf32>
      %concatenate.arg0.9 = stablehlo.concatenate %add.arg0.12, %slice.arg0.15, dim = 0 : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<3x3xf32>
      %compare.arg0.31 = stablehlo.compare NE, %select.arg0.32, %constant.0.0.3xf32 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
      %reduce.arg0.11 = stablehlo.reduce(%compare.arg0.31 init: %constant.false.i1) applies stablehlo.or across dimensions = [0] : (tensor<3xi1>, tensor<i1>) -> tensor<i1>
      %constant.90.i32 = stablehlo.constant dense<90> : tensor<i32>
      %compare.arg0.32 = stablehlo.compare LT, %add_1.arg0.2, %constant.90.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %and.arg0.1 = stablehlo.and %reduce.arg0.11, %compare.arg0.32 : tensor<i1>
      stablehlo.return %and.arg0.1, %add_1.arg0.2, %while.arg0.20, %select.arg0.32, %concatenate.arg0.6, %concatenate.arg0.9 : tensor<i1>, tensor<i32>, tensor<3xf32>, tensor<3xf32>, tensor<3x3xf32>, tensor<3x3xf32>
    }
    %compare.arg0.33 = stablehlo.compare EQ, %while.arg0.12, %constant.0.0.3xf32 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %constant.true.i1 = stablehlo.constant dense<true> : tensor<i1>
    %reduce.arg0.12 = stablehlo.reduce(%compare.arg0.33 init: %constant.true.i1) applies stablehlo.and across dimensions = [0] : (tensor<3xi1>, tensor<i1>) -> tensor<i1>
    %abs.arg0.11 = stablehlo.abs %while.arg0.11 : tensor<3xf32>
    %negate.arg0.6 = stablehlo.negate %abs.arg0.11 : tensor<3xf32>
    %iota.arg0.0 = stablehlo.iota dim = 0 : tensor<3xi64>
    %sort.arg0.0, %sort.arg0.1 = "stablehlo.sort"(%negate.arg0.6, %iota.arg0.0) <{dimension = 0 : i64, is_stable = true}> ({
    ^bb0(%left.arg0.0: tensor<f32>, %right.arg0.0: tensor<f32>, %left.arg0.1: tensor<i64>, %right.arg0.1: tensor<i64>):
      %compare.arg0.34 = stablehlo.compare LT, %left.arg0.0, %right.arg0.0 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %compare.arg0.35 = stablehlo.compare NE, %right.arg0.0, %right.arg0.0 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %compare.arg0.36 = stablehlo.compare NE, %left.arg0.0, %left.arg0.0 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %compare.arg0.37 = stablehlo.compare GT, %compare.arg0.35, %compare.arg0.36 : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %or.arg0.3 = stablehlo.or %compare.arg0.34, %compare.arg0.37 : tensor<i1>
      stablehlo.return %or.arg0.3 : tensor<i1>
    }) : (tensor<3xf32>, tensor<3xi64>) -> (tensor<3xf32>, tensor<3xi64>)
    %reshape.arg0.10 = stablehlo.reshape %while.arg0.11 : (tensor<3xf32>) -> tensor<3x1xf32>
    %constant.0.0.3x1xf32 = stablehlo.constant dense<0.0> : tensor<3x1xf32>
    %compare.arg0.38 = stablehlo.compare LT, %reshape.arg0.10, %constant.0.0.3x1xf32 : (tensor<3x1xf32>, tensor<3x1xf32>) -> tensor<3x1xi1>
    %negate.arg0.7 = stablehlo.negate %while.arg0.14 : tensor<3x3xf32>
    %reshape.arg0.11 = stablehlo.reshape %compare.arg0.38 : (tensor<3x1xi1>) -> tensor<3xi1>
    %broadcast_in_dim.arg0.37 = stablehlo.broadcast_in_dim %reshape.arg0.11, dims = [0] : (tensor<3xi1>) -> tensor<3x3xi1>
    %select.arg0.33 = stablehlo.select %broadcast_in_dim.arg0.37, %negate.arg0.7, %while.arg0.14 : tensor<3x3xi1>, tensor<3x3xf32>
    %abs.arg0.12 = stablehlo.abs %multiply_5_9604645e-08.arg0.0 : tensor<f32>
    %constant.0x7F800000.f32 = stablehlo.constant dense<0x7F800000> : tensor<f32>
    %compare.arg0.39 = stablehlo.compare LT, %abs.arg0.12, %constant.0x7F800000.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %and.arg0.2 = stablehlo.and %reduce.arg0.12, %compare.arg0.39 : tensor<i1>
    %gather.arg0.7 = "stablehlo.gather"(%abs.arg0.11, %sort.arg0.1) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1>}> : (tensor<3xf32>, tensor<3xi64>) -> tensor<3xf32>
    %broadcast_in_dim.arg0.38 = stablehlo.broadcast_in_dim %select.arg0.0, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %multiply.arg0.40 = stablehlo.multiply %gather.arg0.7, %broadcast_in_dim.arg0.38 : tensor<3xf32>
    %broadcast_in_dim.arg0.39 = stablehlo.broadcast_in_dim %and.arg0.2, dims = [] : (tensor<i1>) -> tensor<3xi1>
    %constant.0x7FC00000.3xf32 = stablehlo.constant dense<0x7FC00000> : tensor<3xf32>
    %select.arg0.34 = stablehlo.select %broadcast_in_dim.arg0.39, %multiply.arg0.40, %constant.0x7FC00000.3xf32 : tensor<3xi1>, tensor<3xf32>
    %gather.arg0.8 = "stablehlo.gather"(%while.arg0.13, %sort.arg0.1) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3>}> : (tensor<3x3xf32>, tensor<3xi64>) -> tensor<3x3xf32>
    %transpose.arg0.1 = stablehlo.transpose %gather.arg0.8, dims = [1, 0] : (tensor<3x3xf32>) -> tensor<3x3xf32>
    %dot_general.arg0.1 = stablehlo.dot_general %while.arg0.5, %while.arg0.5, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %broadcast_in_dim.arg0.40 = stablehlo.broadcast_in_dim %while.arg0.6, dims = [0] : (tensor<3xf32>) -> tensor<3x3xf32>
    %multiply.arg0.41 = stablehlo.multiply %broadcast_in_dim.arg0.40, %dot_general.arg0.1 : tensor<3x3xf32>
    %broadcast_in_dim.arg0.41 = stablehlo.broadcast_in_dim %while.arg0.6, dims = [1] : (tensor<3xf32>) -> tensor<3x3xf32>
    %multiply.arg0.42 = stablehlo.multiply %convert.1, %broadcast_in_dim.arg0.41 : tensor<3x3xf32>
    %subtract_0.arg0.0 = stablehlo.subtract %multiply.arg0.42, %constant.0.0.3x3xf32 : tensor<3x3xf32>
    %slice.arg0.16 = stablehlo.slice %subtract_0.arg0.0 [2:3, 0:3] : (tensor<3x3xf32>) -> tensor<1x3xf32>
    %reshape.arg0.12 = stablehlo.reshape %slice.arg0.16 : (tensor<1x3xf32>) -> tensor<3xf32>
    %slice.arg0.17 = stablehlo.slice %subtract_0.arg0.0 [1:2, 0:3] : (tensor<3x3xf32>) -> tensor<1x3xf32>
    %reshape.arg0.13 = stablehlo.reshape %slice.arg0.17 : (tensor<1x3xf32>) -> tensor<3xf32>
    %slice.arg0.18 = stablehlo.slice %multiply.arg0.41 [1:2, 2:3] : (tensor<3x3xf32>) -> tensor<1x1xf32>
    %reshape.arg0.14 = stablehlo.reshape %slice.arg0.18 : (tensor<1x1xf32>) -> tensor<f32>
    %broadcast_in_dim.arg0.42 = stablehlo.broadcast_in_dim %reshape.arg0.14, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %multiply.arg0.43 = stablehlo.multiply %broadcast_in_dim.arg0.42, %reshape.arg0.12 : tensor<3xf32>
    %subtract.arg0.12 = stablehlo.subtract %reshape.arg0.13, %multiply.arg0.43 : tensor<3xf32>
    %slice.arg0.19 = stablehlo.slice %subtract_0.arg0.0 [0:1, 0:3] : (tensor<3x3xf32>) -> tensor<1x3xf32>
    %reshape.arg0.15 = stablehlo.reshape %slice.arg0.19 : (tensor<1x3xf32>) -> tensor<3xf32>
    %slice.arg0.20 = stablehlo.slice %multiply.arg0.41 [0:1, 2:3] : (tensor<3x3xf32>) -> tensor<1x1xf32>
    %reshape.arg0.16 = stablehlo.reshape %slice.arg0.20 : (tensor<1x1xf32>) -> tensor<f32>
    %broadcast_in_dim.arg0.43 = stablehlo.broadcast_in_dim %reshape.arg0.16, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %multiply.arg0.44 = stablehlo.multiply %broadcast_in_dim.arg0.43, %reshape.arg0.12 : tensor<3xf32>
    %subtract.arg0.13 = stablehlo.subtract %reshape.arg0.15, %multiply.arg0.44 : tensor<3xf32>
    %slice.arg0.21 = stablehlo.slice %multiply.arg0.41 [0:1, 1:2] : (tensor<3x3xf32>) -> tensor<1x1xf32>
    %reshape.arg0.17 = stablehlo.reshape %slice.arg0.21 : (tensor<1x1xf32>) -> tensor<f32>
    %broadcast_in_dim.arg0.44 = stablehlo.broadcast_in_dim %reshape.arg0.17, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %multiply.arg0.45 = stablehlo.multiply %broadcast_in_dim.arg0.44, %subtract.arg0.12 : tensor<3xf32>
    %subtract.arg0.14 = stablehlo.subtract %subtract.arg0.13, %multiply.arg0.45 : tensor<3xf32>
    %reshape.arg0.18 = stablehlo.reshape %subtract.arg0.14 : (tensor<3xf32>) -> tensor<1x3xf32>
    %reshape.arg0.19 = stablehlo.reshape %subtract.arg0.12 : (tensor<3xf32>) -> tensor<1x3xf32>
    %concatenate.arg0.10 = stablehlo.concatenate %reshape.arg0.18, %reshape.arg0.19, %slice.arg0.16, dim = 0 : (tensor<1x3xf32>, tensor<1x3xf32>, tensor<1x3xf32>) -> tensor<3x3xf32>
    %dot_general.arg0.2 = stablehlo.dot_general %while.arg0.5, %gather.arg0.8, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %dot_general.arg0.3 = stablehlo.dot_general %concatenate.arg0.10, %dot_general.arg0.2, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %dot_general.arg0.4 = stablehlo.dot_general %while.arg0.5, %dot_general.arg0.3, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %subtract.arg0.15 = stablehlo.subtract %transpose.arg0.1, %dot_general.arg0.4 : tensor<3x3xf32>
    %gather.arg0.9 = "stablehlo.gather"(%select.arg0.33, %sort.arg0.1) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3>}> : (tensor<3x3xf32>, tensor<3xi64>) -> tensor<3x3xf32>
    %transpose.arg0.2 = stablehlo.transpose %gather.arg0.9, dims = [1, 0] : (tensor<3x3xf32>) -> tensor<3x3xf32>
    %dot_general.arg0.5 = stablehlo.dot_general %while.arg0.7, %while.arg0.7, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %broadcast_in_dim.arg0.45 = stablehlo.broadcast_in_dim %while.arg0.8, dims = [0] : (tensor<3xf32>) -> tensor<3x3xf32>
    %multiply.arg0.46 = stablehlo.multiply %broadcast_in_dim.arg0.45, %dot_general.arg0.5 : tensor<3x3xf32>
    %broadcast_in_dim.arg0.46 = stablehlo.broadcast_in_dim %while.arg0.8, dims = [1] : (tensor<3xf32>) -> tensor<3x3xf32>
    %multiply.arg0.47 = stablehlo.multiply %convert.1, %broadcast_in_dim.arg0.46 : tensor<3x3xf32>
    %subtract_0.arg0.1 = stablehlo.subtract %multiply.arg0.47, %constant.0.0.3x3xf32 : tensor<3x3xf32>
    %slice.arg0.22 = stablehlo.slice %subtract_0.arg0.1 [2:3, 0:3] : (tensor<3x3xf32>) -> tensor<1x3xf32>
    %reshape.arg0.20 = stablehlo.reshape %slice.arg0.22 : (tensor<1x3xf32>) -> tensor<3xf32>
    %slice.arg0.23 = stablehlo.slice %subtract_0.arg0.1 [1:2, 0:3] : (tensor<3x3xf32>) -> tensor<1x3xf32>
    %reshape.arg0.21 = stablehlo.reshape %slice.arg0.23 : (tensor<1x3xf32>) -> tensor<3xf32>
    %slice.arg0.24 = stablehlo.slice %multiply.arg0.46 [1:2, 2:3] : (tensor<3x3xf32>) -> tensor<1x1xf32>
    %reshape.arg0.22 = stablehlo.reshape %slice.arg0.24 : (tensor<1x1xf32>) -> tensor<f32>
    %broadcast_in_dim.arg0.47 = stablehlo.broadcast_in_dim %reshape.arg0.22, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %multiply.arg0.48 = stablehlo.multiply %broadcast_in_dim.arg0.47, %reshape.arg0.20 : tensor<3xf32>
    %subtract.arg0.16 = stablehlo.subtract %reshape.arg0.21, %multiply.arg0.48 : tensor<3xf32>
    %slice.arg0.25 = stablehlo.slice %subtract_0.arg0.1 [0:1, 0:3] : (tensor<3x3xf32>) -> tensor<1x3xf32>
    %reshape.arg0.23 = stablehlo.reshape %slice.arg0.25 : (tensor<1x3xf32>) -> tensor<3xf32>
    %slice.arg0.26 = stablehlo.slice %multiply.arg0.46 [0:1, 2:3] : (tensor<3x3xf32>) -> tensor<1x1xf32>
    %reshape.arg0.24 = stablehlo.reshape %slice.arg0.26 : (tensor<1x1xf32>) -> tensor<f32>
    %broadcast_in_dim.arg0.48 = stablehlo.broadcast_in_dim %reshape.arg0.24, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %multiply.arg0.49 = stablehlo.multiply %broadcast_in_dim.arg0.48, %reshape.arg0.20 : tensor<3xf32>
    %subtract.arg0.17 = stablehlo.subtract %reshape.arg0.23, %multiply.arg0.49 : tensor<3xf32>
    %slice.arg0.27 = stablehlo.slice %multiply.arg0.46 [0:1, 1:2] : (tensor<3x3xf32>) -> tensor<1x1xf32>
    %reshape.arg0.25 = stablehlo.reshape %slice.arg0.27 : (tensor<1x1xf32>) -> tensor<f32>
    %broadcast_in_dim.arg0.49 = stablehlo.broadcast_in_dim %reshape.arg0.25, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %multiply.arg0.50 = stablehlo.multiply %broadcast_in_dim.arg0.49, %subtract.arg0.16 : tensor<3xf32>
    %subtract.arg0.18 = stablehlo.subtract %subtract.arg0.17, %multiply.arg0.50 : tensor<3xf32>
    %reshape.arg0.26 = stablehlo.reshape %subtract.arg0.18 : (tensor<3xf32>) -> tensor<1x3xf32>
    %reshape.arg0.27 = stablehlo.reshape %subtract.arg0.16 : (tensor<3xf32>) -> tensor<1x3xf32>
    %concatenate.arg0.11 = stablehlo.concatenate %reshape.arg0.26, %reshape.arg0.27, %slice.arg0.22, dim = 0 : (tensor<1x3xf32>, tensor<1x3xf32>, tensor<1x3xf32>) -> tensor<3x3xf32>
    %dot_general.arg0.6 = stablehlo.dot_general %while.arg0.7, %gather.arg0.9, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %dot_general.arg0.7 = stablehlo.dot_general %concatenate.arg0.11, %dot_general.arg0.6, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %dot_general.arg0.8 = stablehlo.dot_general %while.arg0.7, %dot_general.arg0.7, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %subtract.arg0.19 = stablehlo.subtract %transpose.arg0.2, %dot_general.arg0.8 : tensor<3x3xf32>
    return %select.arg0.34, %subtract.arg0.15, %subtract.arg0.19 : tensor<3xf32>, tensor<3x3xf32>, tensor<3x3xf32>
  }
  func.func @main(
    %a: tensor<3x3xf32> {ferrule.name = "a"}
  ) -> (
    tensor<3x3xf32> {ferrule.name = "result.0"},
    tensor<3xf32> {ferrule.name = "result.1"},
    tensor<3x3xf32> {ferrule.name = "result.2"},
    tensor<i32> {ferrule.name = "status"}
  ) {
    %svd.a.0, %svd.a.1, %svd.a.2 = stablehlo.composite "ferrule.svd" %a {composite_attributes = {vectors = true}, decomposition = @svd_64a40cdd} : (tensor<3x3xf32>) -> (tensor<3xf32>, tensor<3x3xf32>, tensor<3x3xf32>)
    %compare.a.0 = stablehlo.compare NE, %svd.a.0, %svd.a.0 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %not.a.0 = stablehlo.not %compare.a.0 : tensor<3xi1>
    %constant.true.i1 = stablehlo.constant dense<true> : tensor<i1>
    %reduce.a.0 = stablehlo.reduce(%not.a.0 init: %constant.true.i1) applies stablehlo.and across dimensions = [0] : (tensor<3xi1>, tensor<i1>) -> tensor<i1>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
    %select.a.0 = stablehlo.select %reduce.a.0, %constant.0.i32, %constant.1.i32 : tensor<i1>, tensor<i32>
    %multiply.a.0 = stablehlo.multiply %svd.a.1, %svd.a.1 : tensor<3x3xf32>
    %iota.0 = stablehlo.iota dim = 0 : tensor<3xi64>
    %constant.0xFF800000.f32 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %reduce.a.1 = stablehlo.reduce(%multiply.a.0 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [0] : (tensor<3x3xf32>, tensor<f32>) -> tensor<3xf32>
    %constant.0.0.3xf32 = stablehlo.constant dense<0.0> : tensor<3xf32>
    %maximum_0.a.0 = stablehlo.maximum %reduce.a.1, %constant.0.0.3xf32 : tensor<3xf32>
    %constant.0.97.3xf32 = stablehlo.constant dense<0.97> : tensor<3xf32>
    %multiply_0_97.a.0 = stablehlo.multiply %constant.0.97.3xf32, %maximum_0.a.0 : tensor<3xf32>
    %broadcast_in_dim.a.0 = stablehlo.broadcast_in_dim %multiply_0_97.a.0, dims = [1] : (tensor<3xf32>) -> tensor<1x3xf32>
    %reshape.a.0 = stablehlo.reshape %broadcast_in_dim.a.0 : (tensor<1x3xf32>) -> tensor<3xf32>
    %broadcast_in_dim.a.1 = stablehlo.broadcast_in_dim %reshape.a.0, dims = [1] : (tensor<3xf32>) -> tensor<3x3xf32>
    %compare.a.1 = stablehlo.compare GE, %multiply.a.0, %broadcast_in_dim.a.1 : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xi1>
    %broadcast_in_dim.0 = stablehlo.broadcast_in_dim %iota.0, dims = [0] : (tensor<3xi64>) -> tensor<3x3xi64>
    %constant.3.3x3xi64 = stablehlo.constant dense<3> : tensor<3x3xi64>
    %select.a.1 = stablehlo.select %compare.a.1, %broadcast_in_dim.0, %constant.3.3x3xi64 : tensor<3x3xi1>, tensor<3x3xi64>
    %constant.9223372036854775807.i64 = stablehlo.constant dense<9223372036854775807> : tensor<i64>
    %reduce.a.2 = stablehlo.reduce(%select.a.1 init: %constant.9223372036854775807.i64) applies stablehlo.minimum across dimensions = [0] : (tensor<3x3xi64>, tensor<i64>) -> tensor<3xi64>
    %constant.4611686018427387904.3xi64 = stablehlo.constant dense<4611686018427387904> : tensor<3xi64>
    %minimum_4611686018427387904.a.0 = stablehlo.minimum %reduce.a.2, %constant.4611686018427387904.3xi64 : tensor<3xi64>
    %broadcast_in_dim.a.2 = stablehlo.broadcast_in_dim %minimum_4611686018427387904.a.0, dims = [1] : (tensor<3xi64>) -> tensor<1x3xi64>
    %reshape.a.1 = stablehlo.reshape %broadcast_in_dim.a.2 : (tensor<1x3xi64>) -> tensor<3xi64>
    %broadcast_in_dim.a.3 = stablehlo.broadcast_in_dim %reshape.a.1, dims = [1] : (tensor<3xi64>) -> tensor<3x3xi64>
    %compare.a.2 = stablehlo.compare EQ, %broadcast_in_dim.0, %broadcast_in_dim.a.3 : (tensor<3x3xi64>, tensor<3x3xi64>) -> tensor<3x3xi1>
    %constant.0.0.3x3xf32 = stablehlo.constant dense<0.0> : tensor<3x3xf32>
    %select.a.2 = stablehlo.select %compare.a.2, %svd.a.1, %constant.0.0.3x3xf32 : tensor<3x3xi1>, tensor<3x3xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.a.3 = stablehlo.reduce(%select.a.2 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0] : (tensor<3x3xf32>, tensor<f32>) -> tensor<3xf32>
    %multiply.a.1 = stablehlo.multiply %reduce.a.3, %reduce.a.3 : tensor<3xf32>
    %sqrt.a.0 = stablehlo.sqrt %multiply.a.1 : tensor<3xf32>
    %divide.a.0 = stablehlo.divide %reduce.a.3, %sqrt.a.0 : tensor<3xf32>
    %broadcast_in_dim.a.4 = stablehlo.broadcast_in_dim %divide.a.0, dims = [1] : (tensor<3xf32>) -> tensor<1x3xf32>
    %reshape.a.2 = stablehlo.reshape %broadcast_in_dim.a.4 : (tensor<1x3xf32>) -> tensor<3xf32>
    %broadcast_in_dim.a.5 = stablehlo.broadcast_in_dim %reshape.a.2, dims = [1] : (tensor<3xf32>) -> tensor<3x3xf32>
    %multiply.a.2 = stablehlo.multiply %svd.a.1, %broadcast_in_dim.a.5 : tensor<3x3xf32>
    %multiply.a.3 = stablehlo.multiply %svd.a.2, %broadcast_in_dim.a.5 : tensor<3x3xf32>
    %transpose.a.0 = stablehlo.transpose %multiply.a.3, dims = [1, 0] : (tensor<3x3xf32>) -> tensor<3x3xf32>
    return %multiply.a.2, %svd.a.0, %transpose.a.0, %select.a.0 : tensor<3x3xf32>, tensor<3xf32>, tensor<3x3xf32>, tensor<i32>
  }
}
