module attributes {ferrule.version = 1, ferrule.checks = [
  {error = "LinAlgError", message = "eig: the iteration did not converge, or the matrix holds NaN or infinity"}
]} {
  func.func private @log2_7e3203b6(%arg0: tensor<3xf32>) -> tensor<3xf32> {
    %log.arg0.0 = stablehlo.log %arg0 : tensor<3xf32>
    %constant.0.6931472.3xf32 = stablehlo.constant dense<0.6931472> : tensor<3xf32>
    %divide_0_6931472.arg0.0 = stablehlo.divide %log.arg0.0, %constant.0.6931472.3xf32 : tensor<3xf32>
    %round_nearest_even.arg0.0 = stablehlo.round_nearest_even %divide_0_6931472.arg0.0 : tensor<3xf32>
    %constant.-125.0.3xf32 = stablehlo.constant dense<-125.0> : tensor<3xf32>
    %maximum_-125.arg0.0 = stablehlo.maximum %round_nearest_even.arg0.0, %constant.-125.0.3xf32 : tensor<3xf32>
    %constant.125.0.3xf32 = stablehlo.constant dense<125.0> : tensor<3xf32>
    %minimum_125.arg0.0 = stablehlo.minimum %maximum_-125.arg0.0, %constant.125.0.3xf32 : tensor<3xf32>
    %constant.2.0.3xf32 = stablehlo.constant dense<2.0> : tensor<3xf32>
    %power_2.arg0.0 = stablehlo.power %constant.2.0.3xf32, %minimum_125.arg0.0 : tensor<3xf32>
    %divide.arg0.0 = stablehlo.divide %arg0, %power_2.arg0.0 : tensor<3xf32>
    %log.arg0.1 = stablehlo.log %divide.arg0.0 : tensor<3xf32>
    %divide_0_6931472.arg0.1 = stablehlo.divide %log.arg0.1, %constant.0.6931472.3xf32 : tensor<3xf32>
    %add.arg0.0 = stablehlo.add %minimum_125.arg0.0, %divide_0_6931472.arg0.1 : tensor<3xf32>
    return %add.arg0.0 : tensor<3xf32>
  }
  func.func private @scale_5e467cca(%arg0: tensor<3xcomplex<f32>>, %arg1: tensor<3xcomplex<f32>>) -> tensor<3xcomplex<f32>> {
    %constant.0.0_0.0.3xcomplexf32 = stablehlo.constant dense<(0.0,0.0)> : tensor<3xcomplex<f32>>
    %compare.arg0.0 = stablehlo.compare EQ, %arg0, %constant.0.0_0.0.3xcomplexf32 : (tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>) -> tensor<3xi1>
    %compare.arg1.0 = stablehlo.compare EQ, %arg1, %constant.0.0_0.0.3xcomplexf32 : (tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>) -> tensor<3xi1>
    %or.arg1.0 = stablehlo.or %compare.arg0.0, %compare.arg1.0 : tensor<3xi1>
    %multiply.arg1.0 = stablehlo.multiply %arg0, %arg1 : tensor<3xcomplex<f32>>
    %select.arg1.0 = stablehlo.select %or.arg1.0, %constant.0.0_0.0.3xcomplexf32, %multiply.arg1.0 : tensor<3xi1>, tensor<3xcomplex<f32>>
    return %select.arg1.0 : tensor<3xcomplex<f32>>
  }
  func.func private @recurrence_380e8979(%arg0: tensor<3x3xcomplex<f32>>, %arg1: tensor<3x3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>> {
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %constant.1.0_0.0.3xcomplexf32 = stablehlo.constant dense<(1.0,0.0)> : tensor<3xcomplex<f32>>
    %constant.0.0_0.0.3xcomplexf32 = stablehlo.constant dense<(0.0,0.0)> : tensor<3xcomplex<f32>>
    %constant.0.0_0.0.3x3xcomplexf32 = stablehlo.constant dense<(0.0,0.0)> : tensor<3x3xcomplex<f32>>
    %while.arg0.0, %while.arg0.1, %while.arg0.2, %while.arg0.3 = stablehlo.while(%carry.arg0.0 = %constant.0.i64, %carry.arg0.1 = %constant.1.0_0.0.3xcomplexf32, %carry.arg0.2 = %constant.0.0_0.0.3xcomplexf32, %carry.arg0.3 = %constant.0.0_0.0.3x3xcomplexf32) : tensor<i64>, tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>, tensor<3x3xcomplex<f32>>
    cond {
      %constant.3.i64 = stablehlo.constant dense<3> : tensor<i64>
      %compare.arg0.0 = stablehlo.compare LT, %carry.arg0.0, %constant.3.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.arg0.0 : tensor<i1>
    } do {
      %dynamic_slice.arg0.0 = stablehlo.dynamic_slice %arg0, %carry.arg0.0, %constant.0.i64, sizes = [1, 3] : (tensor<3x3xcomplex<f32>>, tensor<i64>, tensor<i64>) -> tensor<1x3xcomplex<f32>>
      %reshape.arg0.0 = stablehlo.reshape %dynamic_slice.arg0.0 : (tensor<1x3xcomplex<f32>>) -> tensor<3xcomplex<f32>>
      %dynamic_slice.arg0.1 = stablehlo.dynamic_slice %arg1, %carry.arg0.0, %constant.0.i64, sizes = [1, 3] : (tensor<3x3xcomplex<f32>>, tensor<i64>, tensor<i64>) -> tensor<1x3xcomplex<f32>>
      %reshape.arg0.1 = stablehlo.reshape %dynamic_slice.arg0.1 : (tensor<1x3xcomplex<f32>>) -> tensor<3xcomplex<f32>>
      %scale.arg0.0 = stablehlo.composite "ferrule.scale" %carry.arg0.1, %reshape.arg0.0 {decomposition = @scale_5e467cca} : (tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>) -> tensor<3xcomplex<f32>>
      %scale.arg0.1 = stablehlo.composite "ferrule.scale" %carry.arg0.2, %reshape.arg0.0 {decomposition = @scale_5e467cca} : (tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>) -> tensor<3xcomplex<f32>>
      %add.arg0.0 = stablehlo.add %scale.arg0.1, %reshape.arg0.1 : tensor<3xcomplex<f32>>
      %broadcast_in_dim.arg0.0 = stablehlo.broadcast_in_dim %add.arg0.0, dims = [1] : (tensor<3xcomplex<f32>>) -> tensor<1x3xcomplex<f32>>
      %dynamic_update_slice.arg0.0 = stablehlo.dynamic_update_slice %carry.arg0.3, %broadcast_in_dim.arg0.0, %carry.arg0.0, %constant.0.i64 : (tensor<3x3xcomplex<f32>>, tensor<1x3xcomplex<f32>>, tensor<i64>, tensor<i64>) -> tensor<3x3xcomplex<f32>>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.arg0.0 = stablehlo.add %carry.arg0.0, %constant.1.i64 : tensor<i64>
      stablehlo.return %add_1.arg0.0, %scale.arg0.0, %add.arg0.0, %dynamic_update_slice.arg0.0 : tensor<i64>, tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>, tensor<3x3xcomplex<f32>>
    }
    return %while.arg0.3 : tensor<3x3xcomplex<f32>>
  }
  func.func private @eig_64a40cdd(%arg0: tensor<3x3xf32>) -> (tensor<3xcomplex<f32>>, tensor<3x3xcomplex<f32>>) {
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
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %constant.1.0.3xf32 = stablehlo.constant dense<1.0> : tensor<3xf32>
    %while.arg0.0, %while.arg0.1, %while.arg0.2 = stablehlo.while(%carry.arg0.0 = %constant.0.i64, %carry.arg0.1 = %divide.arg0.0, %carry.arg0.2 = %constant.1.0.3xf32) : tensor<i64>, tensor<3x3xf32>, tensor<3xf32>
    cond {
      %constant.16.i64 = stablehlo.constant dense<16> : tensor<i64>
      %compare.arg0.1 = stablehlo.compare LT, %carry.arg0.0, %constant.16.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.arg0.1 : tensor<i1>
    } do {
      %abs.arg0.1 = stablehlo.abs %carry.arg0.1 : tensor<3x3xf32>
      %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
      %reduce.arg0.1 = stablehlo.reduce(%abs.arg0.1 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<3x3xf32>, tensor<f32>) -> tensor<3xf32>
      %reduce.arg0.2 = stablehlo.reduce(%abs.arg0.1 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0] : (tensor<3x3xf32>, tensor<f32>) -> tensor<3xf32>
      %constant.0.0.3xf32 = stablehlo.constant dense<0.0> : tensor<3xf32>
      %compare.arg0.2 = stablehlo.compare GT, %reduce.arg0.1, %constant.0.0.3xf32 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
      %compare.arg0.3 = stablehlo.compare GT, %reduce.arg0.2, %constant.0.0.3xf32 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
      %and.arg0.0 = stablehlo.and %compare.arg0.2, %compare.arg0.3 : tensor<3xi1>
      %divide.arg0.1 = stablehlo.divide %reduce.arg0.1, %reduce.arg0.2 : tensor<3xf32>
      %select.arg0.1 = stablehlo.select %and.arg0.0, %divide.arg0.1, %constant.1.0.3xf32 : tensor<3xi1>, tensor<3xf32>
      %log2.arg0.0 = stablehlo.composite "ferrule.log2" %select.arg0.1 {decomposition = @log2_7e3203b6} : (tensor<3xf32>) -> tensor<3xf32>
      %constant.4.0.3xf32 = stablehlo.constant dense<4.0> : tensor<3xf32>
      %divide_4.arg0.0 = stablehlo.divide %log2.arg0.0, %constant.4.0.3xf32 : tensor<3xf32>
      %constant.-16.0.3xf32 = stablehlo.constant dense<-16.0> : tensor<3xf32>
      %compare.arg0.4 = stablehlo.compare LT, %divide_4.arg0.0, %constant.-16.0.3xf32 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
      %select.arg0.2 = stablehlo.select %compare.arg0.4, %constant.-16.0.3xf32, %divide_4.arg0.0 : tensor<3xi1>, tensor<3xf32>
      %constant.16.0.3xf32 = stablehlo.constant dense<16.0> : tensor<3xf32>
      %compare.arg0.5 = stablehlo.compare GT, %select.arg0.2, %constant.16.0.3xf32 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
      %select.arg0.3 = stablehlo.select %compare.arg0.5, %constant.16.0.3xf32, %select.arg0.2 : tensor<3xi1>, tensor<3xf32>
      %compare.arg0.6 = stablehlo.compare LT, %select.arg0.3, %constant.0.0.3xf32 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
      %ceil.arg0.0 = stablehlo.ceil %select.arg0.3 : tensor<3xf32>
      %floor.arg0.0 = stablehlo.floor %select.arg0.3 : tensor<3xf32>
      %select.arg0.4 = stablehlo.select %compare.arg0.6, %ceil.arg0.0, %floor.arg0.0 : tensor<3xi1>, tensor<3xf32>
      %constant.2.0.3xf32 = stablehlo.constant dense<2.0> : tensor<3xf32>
      %power_2.arg0.0 = stablehlo.power %constant.2.0.3xf32, %select.arg0.4 : tensor<3xf32>
      %broadcast_in_dim.arg0.1 = stablehlo.broadcast_in_dim %power_2.arg0.0, dims = [1] : (tensor<3xf32>) -> tensor<3x3xf32>
      %broadcast_in_dim.arg0.2 = stablehlo.broadcast_in_dim %power_2.arg0.0, dims = [0] : (tensor<3xf32>) -> tensor<3x3xf32>
      %divide.arg0.2 = stablehlo.divide %broadcast_in_dim.arg0.1, %broadcast_in_dim.arg0.2 : tensor<3x3xf32>
      %multiply.arg0.0 = stablehlo.multiply %carry.arg0.1, %divide.arg0.2 : tensor<3x3xf32>
      %multiply.arg0.1 = stablehlo.multiply %carry.arg0.2, %power_2.arg0.0 : tensor<3xf32>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.arg0.0 = stablehlo.add %carry.arg0.0, %constant.1.i64 : tensor<i64>
      stablehlo.return %add_1.arg0.0, %multiply.arg0.0, %multiply.arg0.1 : tensor<i64>, tensor<3x3xf32>, tensor<3xf32>
    }
    %abs.arg0.2 = stablehlo.abs %while.arg0.1 : tensor<3x3xf32>
    %reduce.arg0.3 = stablehlo.reduce(%abs.arg0.2 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [0, 1] : (tensor<3x3xf32>, tensor<f32>) -> tensor<f32>
    %bitcast_convert.arg0.2 = stablehlo.bitcast_convert %reduce.arg0.3 : (tensor<f32>) -> tensor<i32>
    %and_2139095040.arg0.1 = stablehlo.and %bitcast_convert.arg0.2, %constant.2139095040.i32 : tensor<i32>
    %compare.arg0.7 = stablehlo.compare EQ, %and_2139095040.arg0.1, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %bitcast_convert.arg0.3 = stablehlo.bitcast_convert %and_2139095040.arg0.1 : (tensor<i32>) -> tensor<f32>
    %minimum_8_507059e37.arg0.1 = stablehlo.minimum %bitcast_convert.arg0.3, %constant.8.507059e37.f32 : tensor<f32>
    %select.arg0.5 = stablehlo.select %compare.arg0.7, %constant.1.0.f32, %minimum_8_507059e37.arg0.1 : tensor<i1>, tensor<f32>
    %broadcast_in_dim.arg0.3 = stablehlo.broadcast_in_dim %select.arg0.5, dims = [] : (tensor<f32>) -> tensor<3x3xf32>
    %divide.arg0.3 = stablehlo.divide %while.arg0.1, %broadcast_in_dim.arg0.3 : tensor<3x3xf32>
    %iota.0 = stablehlo.iota dim = 0 : tensor<3xi64>
    %convert.0 = stablehlo.convert %iota.0 : (tensor<3xi64>) -> tensor<3xi32>
    %constant.0.0.3x3xf32 = stablehlo.constant dense<0.0> : tensor<3x3xf32>
    %constant.0.0.3xf32 = stablehlo.constant dense<0.0> : tensor<3xf32>
    %while.arg0.3, %while.arg0.4, %while.arg0.5, %while.arg0.6, %while.arg0.7 = stablehlo.while(%carry.arg0.3 = %constant.0.i64, %carry.arg0.4 = %constant.0.i32, %carry.arg0.5 = %divide.arg0.3, %carry.arg0.6 = %constant.0.0.3x3xf32, %carry.arg0.7 = %constant.0.0.3xf32) : tensor<i64>, tensor<i32>, tensor<3x3xf32>, tensor<3x3xf32>, tensor<3xf32>
    cond {
      %constant.3.i64 = stablehlo.constant dense<3> : tensor<i64>
      %compare.arg0.8 = stablehlo.compare LT, %carry.arg0.3, %constant.3.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.arg0.8 : tensor<i1>
    } do {
      %transpose.arg0.0 = stablehlo.transpose %carry.arg0.5, dims = [1, 0] : (tensor<3x3xf32>) -> tensor<3x3xf32>
      %convert.arg0.0 = stablehlo.convert %carry.arg0.4 : (tensor<i32>) -> tensor<i64>
      %gather.arg0.0 = "stablehlo.gather"(%transpose.arg0.0, %convert.arg0.0) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1, 3>}> : (tensor<3x3xf32>, tensor<i64>) -> tensor<3xf32>
      %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
      %add_1.arg0.1 = stablehlo.add %carry.arg0.4, %constant.1.i32 : tensor<i32>
      %broadcast_in_dim.arg0.4 = stablehlo.broadcast_in_dim %add_1.arg0.1, dims = [] : (tensor<i32>) -> tensor<3xi32>
      %compare.arg0.9 = stablehlo.compare GE, %convert.0, %broadcast_in_dim.arg0.4 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi1>
      %select.arg0.6 = stablehlo.select %compare.arg0.9, %gather.arg0.0, %constant.0.0.3xf32 : tensor<3xi1>, tensor<3xf32>
      %abs.arg0.3 = stablehlo.abs %select.arg0.6 : tensor<3xf32>
      %reduce.arg0.4 = stablehlo.reduce(%abs.arg0.3 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [0] : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
      %bitcast_convert.arg0.4 = stablehlo.bitcast_convert %reduce.arg0.4 : (tensor<f32>) -> tensor<i32>
      %and_2139095040.arg0.2 = stablehlo.and %bitcast_convert.arg0.4, %constant.2139095040.i32 : tensor<i32>
      %compare.arg0.10 = stablehlo.compare EQ, %and_2139095040.arg0.2, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %bitcast_convert.arg0.5 = stablehlo.bitcast_convert %and_2139095040.arg0.2 : (tensor<i32>) -> tensor<f32>
      %minimum_8_507059e37.arg0.2 = stablehlo.minimum %bitcast_convert.arg0.5, %constant.8.507059e37.f32 : tensor<f32>
      %select.arg0.7 = stablehlo.select %compare.arg0.10, %constant.1.0.f32, %minimum_8_507059e37.arg0.2 : tensor<i1>, tensor<f32>
      %broadcast_in_dim.arg0.5 = stablehlo.broadcast_in_dim %select.arg0.7, dims = [] : (tensor<f32>) -> tensor<3xf32>
      %divide.arg0.4 = stablehlo.divide %select.arg0.6, %broadcast_in_dim.arg0.5 : tensor<3xf32>
      %convert.arg0.1 = stablehlo.convert %add_1.arg0.1 : (tensor<i32>) -> tensor<i64>
      %gather.arg0.1 = "stablehlo.gather"(%divide.arg0.4, %convert.arg0.1) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1>}> : (tensor<3xf32>, tensor<i64>) -> tensor<f32>
      %compare.arg0.11 = stablehlo.compare GT, %convert.0, %broadcast_in_dim.arg0.4 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi1>
      %multiply.arg0.2 = stablehlo.multiply %divide.arg0.4, %divide.arg0.4 : tensor<3xf32>
      %select.arg0.8 = stablehlo.select %compare.arg0.11, %multiply.arg0.2, %constant.0.0.3xf32 : tensor<3xi1>, tensor<3xf32>
      %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
      %reduce.arg0.5 = stablehlo.reduce(%select.arg0.8 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0] : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
      %compare.arg0.12 = stablehlo.compare EQ, %reduce.arg0.5, %constant.0.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %multiply.arg0.3 = stablehlo.multiply %gather.arg0.1, %gather.arg0.1 : tensor<f32>
      %add.arg0.0 = stablehlo.add %reduce.arg0.5, %multiply.arg0.3 : tensor<f32>
      %sqrt.arg0.0 = stablehlo.sqrt %add.arg0.0 : tensor<f32>
      %bitcast_convert.arg0.6 = stablehlo.bitcast_convert %sqrt.arg0.0 : (tensor<f32>) -> tensor<i32>
      %compare.arg0.13 = stablehlo.compare LT, %bitcast_convert.arg0.6, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %bitcast_convert.arg0.7 = stablehlo.bitcast_convert %gather.arg0.1 : (tensor<f32>) -> tensor<i32>
      %compare.arg0.14 = stablehlo.compare LT, %bitcast_convert.arg0.7, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %compare.arg0.15 = stablehlo.compare EQ, %compare.arg0.13, %compare.arg0.14 : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %negate.arg0.0 = stablehlo.negate %sqrt.arg0.0 : tensor<f32>
      %select.arg0.9 = stablehlo.select %compare.arg0.15, %sqrt.arg0.0, %negate.arg0.0 : tensor<i1>, tensor<f32>
      %negate.arg0.1 = stablehlo.negate %select.arg0.9 : tensor<f32>
      %select.arg0.10 = stablehlo.select %compare.arg0.12, %gather.arg0.1, %negate.arg0.1 : tensor<i1>, tensor<f32>
      %subtract.arg0.0 = stablehlo.subtract %gather.arg0.1, %select.arg0.10 : tensor<f32>
      %select.arg0.11 = stablehlo.select %compare.arg0.12, %constant.1.0.f32, %subtract.arg0.0 : tensor<i1>, tensor<f32>
      %broadcast_in_dim.arg0.6 = stablehlo.broadcast_in_dim %select.arg0.11, dims = [] : (tensor<f32>) -> tensor<3xf32>
      %divide.arg0.5 = stablehlo.divide %divide.arg0.4, %broadcast_in_dim.arg0.6 : tensor<3xf32>
      %compare.arg0.16 = stablehlo.compare EQ, %convert.0, %broadcast_in_dim.arg0.4 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi1>
      %convert.arg0.2 = stablehlo.convert %compare.arg0.16 : (tensor<3xi1>) -> tensor<3xf32>
      %select.arg0.12 = stablehlo.select %compare.arg0.11, %divide.arg0.5, %convert.arg0.2 : tensor<3xi1>, tensor<3xf32>
      %subtract.arg0.1 = stablehlo.subtract %select.arg0.10, %gather.arg0.1 : tensor<f32>
      %divide.arg0.6 = stablehlo.divide %subtract.arg0.1, %select.arg0.10 : tensor<f32>
      %select.arg0.13 = stablehlo.select %compare.arg0.12, %constant.0.0.f32, %divide.arg0.6 : tensor<i1>, tensor<f32>
      %dot_general.arg0.0 = stablehlo.dot_general %select.arg0.12, %carry.arg0.5, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<3xf32>, tensor<3x3xf32>) -> tensor<3xf32>
      %broadcast_in_dim.arg0.7 = stablehlo.broadcast_in_dim %select.arg0.13, dims = [] : (tensor<f32>) -> tensor<3xf32>
      %multiply.arg0.4 = stablehlo.multiply %broadcast_in_dim.arg0.7, %dot_general.arg0.0 : tensor<3xf32>
      %broadcast_in_dim.arg0.8 = stablehlo.broadcast_in_dim %select.arg0.12, dims = [0] : (tensor<3xf32>) -> tensor<3x3xf32>
      %broadcast_in_dim.arg0.9 = stablehlo.broadcast_in_dim %multiply.arg0.4, dims = [1] : (tensor<3xf32>) -> tensor<3x3xf32>
      %multiply.arg0.5 = stablehlo.multiply %broadcast_in_dim.arg0.8, %broadcast_in_dim.arg0.9 : tensor<3x3xf32>
      %subtract.arg0.2 = stablehlo.subtract %carry.arg0.5, %multiply.arg0.5 : tensor<3x3xf32>
      %broadcast_in_dim.arg0.10 = stablehlo.broadcast_in_dim %select.arg0.12, dims = [1] : (tensor<3xf32>) -> tensor<3x3xf32>
      %multiply.arg0.6 = stablehlo.multiply %subtract.arg0.2, %broadcast_in_dim.arg0.10 : tensor<3x3xf32>
      %reduce.arg0.6 = stablehlo.reduce(%multiply.arg0.6 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<3x3xf32>, tensor<f32>) -> tensor<3xf32>
      %multiply.arg0.7 = stablehlo.multiply %broadcast_in_dim.arg0.7, %reduce.arg0.6 : tensor<3xf32>
      %broadcast_in_dim.arg0.11 = stablehlo.broadcast_in_dim %multiply.arg0.7, dims = [0] : (tensor<3xf32>) -> tensor<3x3xf32>
      %multiply.arg0.8 = stablehlo.multiply %broadcast_in_dim.arg0.11, %broadcast_in_dim.arg0.10 : tensor<3x3xf32>
      %subtract.arg0.3 = stablehlo.subtract %subtract.arg0.2, %multiply.arg0.8 : tensor<3x3xf32>
      %broadcast_in_dim.arg0.12 = stablehlo.broadcast_in_dim %select.arg0.12, dims = [1] : (tensor<3xf32>) -> tensor<1x3xf32>
      %dynamic_update_slice.arg0.0 = stablehlo.dynamic_update_slice %carry.arg0.6, %broadcast_in_dim.arg0.12, %carry.arg0.3, %constant.0.i64 : (tensor<3x3xf32>, tensor<1x3xf32>, tensor<i64>, tensor<i64>) -> tensor<3x3xf32>
      %broadcast_in_dim.arg0.13 = stablehlo.broadcast_in_dim %select.arg0.13, dims = [] : (tensor<f32>) -> tensor<1xf32>
      %dynamic_update_slice.arg0.1 = stablehlo.dynamic_update_slice %carry.arg0.7, %broadcast_in_dim.arg0.13, %carry.arg0.3 : (tensor<3xf32>, tensor<1xf32>, tensor<i64>) -> tensor<3xf32>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.arg0.2 = stablehlo.add %carry.arg0.3, %constant.1.i64 : tensor<i64>
      stablehlo.return %add_1.arg0.2, %add_1.arg0.1, %subtract.arg0.3, %dynamic_update_slice.arg0.0, %dynamic_update_slice.arg0.1 : tensor<i64>, tensor<i32>, tensor<3x3xf32>, tensor<3x3xf32>, tensor<3xf32>
    }
    %broadcast_in_dim.0 = stablehlo.broadcast_in_dim %iota.0, dims = [1] : (tensor<3xi64>) -> tensor<3x3xi64>
    %broadcast_in_dim.1 = stablehlo.broadcast_in_dim %iota.0, dims = [0] : (tensor<3xi64>) -> tensor<3x3xi64>
    %subtract.0 = stablehlo.subtract %broadcast_in_dim.0, %broadcast_in_dim.1 : tensor<3x3xi64>
    %constant.-1.3x3xi64 = stablehlo.constant dense<-1> : tensor<3x3xi64>
    %compare.0 = stablehlo.compare GE, %subtract.0, %constant.-1.3x3xi64 : (tensor<3x3xi64>, tensor<3x3xi64>) -> tensor<3x3xi1>
    %select.arg0.14 = stablehlo.select %compare.0, %while.arg0.5, %constant.0.0.3x3xf32 : tensor<3x3xi1>, tensor<3x3xf32>
    %convert.arg0.3 = stablehlo.convert %select.arg0.14 : (tensor<3x3xf32>) -> tensor<3x3xcomplex<f32>>
    %real.arg0.0 = stablehlo.real %convert.arg0.3 : (tensor<3x3xcomplex<f32>>) -> tensor<3x3xf32>
    %abs.arg0.4 = stablehlo.abs %real.arg0.0 : tensor<3x3xf32>
    %imag.arg0.0 = stablehlo.imag %convert.arg0.3 : (tensor<3x3xcomplex<f32>>) -> tensor<3x3xf32>
    %abs.arg0.5 = stablehlo.abs %imag.arg0.0 : tensor<3x3xf32>
    %maximum.arg0.0 = stablehlo.maximum %abs.arg0.4, %abs.arg0.5 : tensor<3x3xf32>
    %reduce.arg0.7 = stablehlo.reduce(%maximum.arg0.0 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [0, 1] : (tensor<3x3xf32>, tensor<f32>) -> tensor<f32>
    %constant.5.9604645e-08.f32 = stablehlo.constant dense<5.9604645e-08> : tensor<f32>
    %multiply_5_9604645e-08.arg0.0 = stablehlo.multiply %constant.5.9604645e-08.f32, %reduce.arg0.7 : tensor<f32>
    %broadcast_in_dim.2 = stablehlo.broadcast_in_dim %convert.0, dims = [0] : (tensor<3xi32>) -> tensor<3x3xi32>
    %broadcast_in_dim.3 = stablehlo.broadcast_in_dim %convert.0, dims = [1] : (tensor<3xi32>) -> tensor<3x3xi32>
    %compare.1 = stablehlo.compare GT, %broadcast_in_dim.2, %broadcast_in_dim.3 : (tensor<3x3xi32>, tensor<3x3xi32>) -> tensor<3x3xi1>
    %broadcast_in_dim.arg0.14 = stablehlo.broadcast_in_dim %multiply_5_9604645e-08.arg0.0, dims = [] : (tensor<f32>) -> tensor<3x3xf32>
    %compare.arg0.17 = stablehlo.compare GT, %maximum.arg0.0, %broadcast_in_dim.arg0.14 : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xi1>
    %not.arg0.0 = stablehlo.not %compare.arg0.17 : tensor<3x3xi1>
    %and.arg0.1 = stablehlo.and %compare.1, %not.arg0.0 : tensor<3x3xi1>
    %constant.0.0_0.0.3x3xcomplexf32 = stablehlo.constant dense<(0.0,0.0)> : tensor<3x3xcomplex<f32>>
    %select.arg0.15 = stablehlo.select %and.arg0.1, %constant.0.0_0.0.3x3xcomplexf32, %convert.arg0.3 : tensor<3x3xi1>, tensor<3x3xcomplex<f32>>
    %constant.0.3x3xi64 = stablehlo.constant dense<0> : tensor<3x3xi64>
    %compare.2 = stablehlo.compare EQ, %subtract.0, %constant.0.3x3xi64 : (tensor<3x3xi64>, tensor<3x3xi64>) -> tensor<3x3xi1>
    %convert.1 = stablehlo.convert %compare.2 : (tensor<3x3xi1>) -> tensor<3x3xcomplex<f32>>
    %constant.1.3xi32 = stablehlo.constant dense<1> : tensor<3xi32>
    %add_1.0 = stablehlo.add %convert.0, %constant.1.3xi32 : tensor<3xi32>
    %broadcast_in_dim.4 = stablehlo.broadcast_in_dim %add_1.0, dims = [1] : (tensor<3xi32>) -> tensor<3x3xi32>
    %compare.3 = stablehlo.compare EQ, %broadcast_in_dim.2, %broadcast_in_dim.4 : (tensor<3x3xi32>, tensor<3x3xi32>) -> tensor<3x3xi1>
    %select.arg0.16 = stablehlo.select %compare.3, %select.arg0.15, %constant.0.0_0.0.3x3xcomplexf32 : tensor<3x3xi1>, tensor<3x3xcomplex<f32>>
    %constant.0.0_0.0.complexf32 = stablehlo.constant dense<(0.0,0.0)> : tensor<complex<f32>>
    %reduce.arg0.8 = stablehlo.reduce(%select.arg0.16 init: %constant.0.0_0.0.complexf32) applies stablehlo.add across dimensions = [0] : (tensor<3x3xcomplex<f32>>, tensor<complex<f32>>) -> tensor<3xcomplex<f32>>
    %constant.0.0_0.0.3xcomplexf32 = stablehlo.constant dense<(0.0,0.0)> : tensor<3xcomplex<f32>>
    %compare.arg0.18 = stablehlo.compare NE, %reduce.arg0.8, %constant.0.0_0.0.3xcomplexf32 : (tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>) -> tensor<3xi1>
    %constant.false.i1 = stablehlo.constant dense<false> : tensor<i1>
    %reduce.arg0.9 = stablehlo.reduce(%compare.arg0.18 init: %constant.false.i1) applies stablehlo.or across dimensions = [0] : (tensor<3xi1>, tensor<i1>) -> tensor<i1>
    %compare.4 = stablehlo.compare GE, %subtract.0, %constant.0.3x3xi64 : (tensor<3x3xi64>, tensor<3x3xi64>) -> tensor<3x3xi1>
    %while.arg0.8, %while.arg0.9, %while.arg0.10, %while.arg0.11 = stablehlo.while(%carry.arg0.8 = %reduce.arg0.9, %carry.arg0.9 = %constant.0.i32, %carry.arg0.10 = %select.arg0.15, %carry.arg0.11 = %convert.1) : tensor<i1>, tensor<i32>, tensor<3x3xcomplex<f32>>, tensor<3x3xcomplex<f32>>
    cond {
      stablehlo.return %carry.arg0.8 : tensor<i1>
    } do {
      %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
      %add_1.arg0.3 = stablehlo.add %carry.arg0.9, %constant.1.i32 : tensor<i32>
      %select.arg0.17 = stablehlo.select %compare.3, %carry.arg0.10, %constant.0.0_0.0.3x3xcomplexf32 : tensor<3x3xi1>, tensor<3x3xcomplex<f32>>
      %reduce.arg0.10 = stablehlo.reduce(%select.arg0.17 init: %constant.0.0_0.0.complexf32) applies stablehlo.add across dimensions = [0] : (tensor<3x3xcomplex<f32>>, tensor<complex<f32>>) -> tensor<3xcomplex<f32>>
      %compare.arg0.19 = stablehlo.compare NE, %reduce.arg0.10, %constant.0.0_0.0.3xcomplexf32 : (tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>) -> tensor<3xi1>
      %constant.0.3xi32 = stablehlo.constant dense<0> : tensor<3xi32>
      %select.arg0.18 = stablehlo.select %compare.arg0.19, %convert.0, %constant.0.3xi32 : tensor<3xi1>, tensor<3xi32>
      %constant.-2147483648.i32 = stablehlo.constant dense<-2147483648> : tensor<i32>
      %reduce.arg0.11 = stablehlo.reduce(%select.arg0.18 init: %constant.-2147483648.i32) applies stablehlo.maximum across dimensions = [0] : (tensor<3xi32>, tensor<i32>) -> tensor<i32>
      %slice.arg0.0 = stablehlo.slice %reduce.arg0.10 [0:2] : (tensor<3xcomplex<f32>>) -> tensor<2xcomplex<f32>>
      %constant.0.0_0.0.1xcomplexf32 = stablehlo.constant dense<(0.0,0.0)> : tensor<1xcomplex<f32>>
      %concatenate.arg0.0 = stablehlo.concatenate %constant.0.0_0.0.1xcomplexf32, %slice.arg0.0, dim = 0 : (tensor<1xcomplex<f32>>, tensor<2xcomplex<f32>>) -> tensor<3xcomplex<f32>>
      %compare.arg0.20 = stablehlo.compare NE, %concatenate.arg0.0, %constant.0.0_0.0.3xcomplexf32 : (tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>) -> tensor<3xi1>
      %or.arg0.0 = stablehlo.or %compare.arg0.19, %compare.arg0.20 : tensor<3xi1>
      %add_0.arg0.0 = stablehlo.add %reduce.arg0.11, %constant.0.i32 : tensor<i32>
      %convert.arg0.4 = stablehlo.convert %add_0.arg0.0 : (tensor<i32>) -> tensor<i64>
      %gather.arg0.2 = "stablehlo.gather"(%carry.arg0.10, %convert.arg0.4) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1, 3>}> : (tensor<3x3xcomplex<f32>>, tensor<i64>) -> tensor<3xcomplex<f32>>
      %gather.arg0.3 = "stablehlo.gather"(%gather.arg0.2, %convert.arg0.4) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1>}> : (tensor<3xcomplex<f32>>, tensor<i64>) -> tensor<complex<f32>>
      %add_1.arg0.4 = stablehlo.add %reduce.arg0.11, %constant.1.i32 : tensor<i32>
      %convert.arg0.5 = stablehlo.convert %add_1.arg0.4 : (tensor<i32>) -> tensor<i64>
      %gather.arg0.4 = "stablehlo.gather"(%gather.arg0.2, %convert.arg0.5) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1>}> : (tensor<3xcomplex<f32>>, tensor<i64>) -> tensor<complex<f32>>
      %gather.arg0.5 = "stablehlo.gather"(%carry.arg0.10, %convert.arg0.5) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1, 3>}> : (tensor<3x3xcomplex<f32>>, tensor<i64>) -> tensor<3xcomplex<f32>>
      %gather.arg0.6 = "stablehlo.gather"(%gather.arg0.5, %convert.arg0.4) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1>}> : (tensor<3xcomplex<f32>>, tensor<i64>) -> tensor<complex<f32>>
      %gather.arg0.7 = "stablehlo.gather"(%gather.arg0.5, %convert.arg0.5) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1>}> : (tensor<3xcomplex<f32>>, tensor<i64>) -> tensor<complex<f32>>
      %subtract.arg0.4 = stablehlo.subtract %gather.arg0.3, %gather.arg0.7 : tensor<complex<f32>>
      %constant.2.0_0.0.complexf32 = stablehlo.constant dense<(2.0,0.0)> : tensor<complex<f32>>
      %divide.arg0.7 = stablehlo.divide %subtract.arg0.4, %constant.2.0_0.0.complexf32 : tensor<complex<f32>>
      %multiply.arg0.9 = stablehlo.multiply %divide.arg0.7, %divide.arg0.7 : tensor<complex<f32>>
      %multiply.arg0.10 = stablehlo.multiply %gather.arg0.4, %gather.arg0.6 : tensor<complex<f32>>
      %add.arg0.1 = stablehlo.add %multiply.arg0.9, %multiply.arg0.10 : tensor<complex<f32>>
      %sqrt.arg0.1 = stablehlo.sqrt %add.arg0.1 : tensor<complex<f32>>
      %real.arg0.1 = stablehlo.real %divide.arg0.7 : (tensor<complex<f32>>) -> tensor<f32>
      %imag.arg0.1 = stablehlo.imag %divide.arg0.7 : (tensor<complex<f32>>) -> tensor<f32>
      %negate.arg0.2 = stablehlo.negate %imag.arg0.1 : tensor<f32>
      %complex.arg0.0 = stablehlo.complex %real.arg0.1, %negate.arg0.2 : (tensor<f32>, tensor<f32>) -> tensor<complex<f32>>
      %multiply.arg0.11 = stablehlo.multiply %complex.arg0.0, %sqrt.arg0.1 : tensor<complex<f32>>
      %real.arg0.2 = stablehlo.real %multiply.arg0.11 : (tensor<complex<f32>>) -> tensor<f32>
      %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
      %compare.arg0.21 = stablehlo.compare LT, %real.arg0.2, %constant.0.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %negate.arg0.3 = stablehlo.negate %sqrt.arg0.1 : tensor<complex<f32>>
      %select.arg0.19 = stablehlo.select %compare.arg0.21, %negate.arg0.3, %sqrt.arg0.1 : tensor<i1>, tensor<complex<f32>>
      %add.arg0.2 = stablehlo.add %divide.arg0.7, %select.arg0.19 : tensor<complex<f32>>
      %compare.arg0.22 = stablehlo.compare EQ, %add.arg0.2, %constant.0.0_0.0.complexf32 : (tensor<complex<f32>>, tensor<complex<f32>>) -> tensor<i1>
      %divide.arg0.8 = stablehlo.divide %multiply.arg0.10, %add.arg0.2 : tensor<complex<f32>>
      %select.arg0.20 = stablehlo.select %compare.arg0.22, %constant.0.0_0.0.complexf32, %divide.arg0.8 : tensor<i1>, tensor<complex<f32>>
      %subtract.arg0.5 = stablehlo.subtract %gather.arg0.7, %select.arg0.20 : tensor<complex<f32>>
      %constant.10.i32 = stablehlo.constant dense<10> : tensor<i32>
      %remainder_10.arg0.0 = stablehlo.remainder %add_1.arg0.3, %constant.10.i32 : tensor<i32>
      %compare.arg0.23 = stablehlo.compare EQ, %remainder_10.arg0.0, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %real.arg0.3 = stablehlo.real %gather.arg0.6 : (tensor<complex<f32>>) -> tensor<f32>
      %abs.arg0.6 = stablehlo.abs %real.arg0.3 : tensor<f32>
      %imag.arg0.2 = stablehlo.imag %gather.arg0.6 : (tensor<complex<f32>>) -> tensor<f32>
      %abs.arg0.7 = stablehlo.abs %imag.arg0.2 : tensor<f32>
      %maximum.arg0.1 = stablehlo.maximum %abs.arg0.6, %abs.arg0.7 : tensor<f32>
      %constant.0.75.f32 = stablehlo.constant dense<0.75> : tensor<f32>
      %multiply_0_75.arg0.0 = stablehlo.multiply %constant.0.75.f32, %maximum.arg0.1 : tensor<f32>
      %convert.arg0.6 = stablehlo.convert %multiply_0_75.arg0.0 : (tensor<f32>) -> tensor<complex<f32>>
      %add.arg0.3 = stablehlo.add %gather.arg0.7, %convert.arg0.6 : tensor<complex<f32>>
      %select.arg0.21 = stablehlo.select %compare.arg0.23, %add.arg0.3, %subtract.arg0.5 : tensor<i1>, tensor<complex<f32>>
      %broadcast_in_dim.arg0.15 = stablehlo.broadcast_in_dim %select.arg0.21, dims = [] : (tensor<complex<f32>>) -> tensor<3xcomplex<f32>>
      %select.arg0.22 = stablehlo.select %or.arg0.0, %broadcast_in_dim.arg0.15, %constant.0.0_0.0.3xcomplexf32 : tensor<3xi1>, tensor<3xcomplex<f32>>
      %broadcast_in_dim.arg0.16 = stablehlo.broadcast_in_dim %select.arg0.22, dims = [1] : (tensor<3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
      %multiply.arg0.12 = stablehlo.multiply %convert.1, %broadcast_in_dim.arg0.16 : tensor<3x3xcomplex<f32>>
      %subtract.arg0.6 = stablehlo.subtract %carry.arg0.10, %multiply.arg0.12 : tensor<3x3xcomplex<f32>>
      %slice.arg0.1 = stablehlo.slice %subtract.arg0.6 [1:3, 0:3] : (tensor<3x3xcomplex<f32>>) -> tensor<2x3xcomplex<f32>>
      %constant.0.0_0.0.1x3xcomplexf32 = stablehlo.constant dense<(0.0,0.0)> : tensor<1x3xcomplex<f32>>
      %concatenate.arg0.1 = stablehlo.concatenate %slice.arg0.1, %constant.0.0_0.0.1x3xcomplexf32, dim = 0 : (tensor<2x3xcomplex<f32>>, tensor<1x3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
      %slice.arg0.2 = stablehlo.slice %subtract.arg0.6 [0:1, 0:3] : (tensor<3x3xcomplex<f32>>) -> tensor<1x3xcomplex<f32>>
      %reshape.arg0.0 = stablehlo.reshape %slice.arg0.2 : (tensor<1x3xcomplex<f32>>) -> tensor<3xcomplex<f32>>
      %while.arg0.12, %while.arg0.13, %while.arg0.14, %while.arg0.15, %while.arg0.16, %while.arg0.17 = stablehlo.while(%carry.arg0.12 = %constant.0.i64, %carry.arg0.13 = %constant.0.i32, %carry.arg0.14 = %reshape.arg0.0, %carry.arg0.15 = %constant.0.0_0.0.3x3xcomplexf32, %carry.arg0.16 = %constant.0.0_0.0.3xcomplexf32, %carry.arg0.17 = %constant.0.0_0.0.3xcomplexf32) : tensor<i64>, tensor<i32>, tensor<3xcomplex<f32>>, tensor<3x3xcomplex<f32>>, tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>
      cond {
        %constant.3.i64 = stablehlo.constant dense<3> : tensor<i64>
        %compare.arg0.24 = stablehlo.compare LT, %carry.arg0.12, %constant.3.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
        stablehlo.return %compare.arg0.24 : tensor<i1>
      } do {
        %dynamic_slice.arg0.0 = stablehlo.dynamic_slice %concatenate.arg0.1, %carry.arg0.12, %constant.0.i64, sizes = [1, 3] : (tensor<3x3xcomplex<f32>>, tensor<i64>, tensor<i64>) -> tensor<1x3xcomplex<f32>>
        %reshape.arg0.1 = stablehlo.reshape %dynamic_slice.arg0.0 : (tensor<1x3xcomplex<f32>>) -> tensor<3xcomplex<f32>>
        %convert.arg0.7 = stablehlo.convert %carry.arg0.13 : (tensor<i32>) -> tensor<i64>
        %gather.arg0.8 = "stablehlo.gather"(%carry.arg0.14, %convert.arg0.7) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1>}> : (tensor<3xcomplex<f32>>, tensor<i64>) -> tensor<complex<f32>>
        %gather.arg0.9 = "stablehlo.gather"(%reshape.arg0.1, %convert.arg0.7) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1>}> : (tensor<3xcomplex<f32>>, tensor<i64>) -> tensor<complex<f32>>
        %real.arg0.4 = stablehlo.real %gather.arg0.8 : (tensor<complex<f32>>) -> tensor<f32>
        %multiply.arg0.13 = stablehlo.multiply %real.arg0.4, %real.arg0.4 : tensor<f32>
        %imag.arg0.3 = stablehlo.imag %gather.arg0.8 : (tensor<complex<f32>>) -> tensor<f32>
        %multiply.arg0.14 = stablehlo.multiply %imag.arg0.3, %imag.arg0.3 : tensor<f32>
        %add.arg0.4 = stablehlo.add %multiply.arg0.13, %multiply.arg0.14 : tensor<f32>
        %real.arg0.5 = stablehlo.real %gather.arg0.9 : (tensor<complex<f32>>) -> tensor<f32>
        %multiply.arg0.15 = stablehlo.multiply %real.arg0.5, %real.arg0.5 : tensor<f32>
        %imag.arg0.4 = stablehlo.imag %gather.arg0.9 : (tensor<complex<f32>>) -> tensor<f32>
        %multiply.arg0.16 = stablehlo.multiply %imag.arg0.4, %imag.arg0.4 : tensor<f32>
        %add.arg0.5 = stablehlo.add %multiply.arg0.15, %multiply.arg0.16 : tensor<f32>
        %add.arg0.6 = stablehlo.add %add.arg0.4, %add.arg0.5 : tensor<f32>
        %compare.arg0.25 = stablehlo.compare EQ, %gather.arg0.9, %constant.0.0_0.0.complexf32 : (tensor<complex<f32>>, tensor<complex<f32>>) -> tensor<i1>
        %constant.9.8607613e-32.f32 = stablehlo.constant dense<9.8607613e-32> : tensor<f32>
        %compare.arg0.26 = stablehlo.compare LT, %add.arg0.6, %constant.9.8607613e-32.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
        %or.arg0.1 = stablehlo.or %compare.arg0.25, %compare.arg0.26 : tensor<i1>
        %sqrt.arg0.2 = stablehlo.sqrt %add.arg0.6 : tensor<f32>
        %convert.arg0.8 = stablehlo.convert %sqrt.arg0.2 : (tensor<f32>) -> tensor<complex<f32>>
        %divide.arg0.9 = stablehlo.divide %gather.arg0.8, %convert.arg0.8 : tensor<complex<f32>>
        %constant.1.0_0.0.complexf32 = stablehlo.constant dense<(1.0,0.0)> : tensor<complex<f32>>
        %select.arg0.23 = stablehlo.select %or.arg0.1, %constant.1.0_0.0.complexf32, %divide.arg0.9 : tensor<i1>, tensor<complex<f32>>
        %divide.arg0.10 = stablehlo.divide %gather.arg0.9, %convert.arg0.8 : tensor<complex<f32>>
        %select.arg0.24 = stablehlo.select %or.arg0.1, %constant.0.0_0.0.complexf32, %divide.arg0.10 : tensor<i1>, tensor<complex<f32>>
        %real.arg0.6 = stablehlo.real %select.arg0.23 : (tensor<complex<f32>>) -> tensor<f32>
        %imag.arg0.5 = stablehlo.imag %select.arg0.23 : (tensor<complex<f32>>) -> tensor<f32>
        %negate.arg0.4 = stablehlo.negate %imag.arg0.5 : tensor<f32>
        %complex.arg0.1 = stablehlo.complex %real.arg0.6, %negate.arg0.4 : (tensor<f32>, tensor<f32>) -> tensor<complex<f32>>
        %broadcast_in_dim.arg0.17 = stablehlo.broadcast_in_dim %complex.arg0.1, dims = [] : (tensor<complex<f32>>) -> tensor<3xcomplex<f32>>
        %multiply.arg0.17 = stablehlo.multiply %broadcast_in_dim.arg0.17, %carry.arg0.14 : tensor<3xcomplex<f32>>
        %real.arg0.7 = stablehlo.real %select.arg0.24 : (tensor<complex<f32>>) -> tensor<f32>
        %imag.arg0.6 = stablehlo.imag %select.arg0.24 : (tensor<complex<f32>>) -> tensor<f32>
        %negate.arg0.5 = stablehlo.negate %imag.arg0.6 : tensor<f32>
        %complex.arg0.2 = stablehlo.complex %real.arg0.7, %negate.arg0.5 : (tensor<f32>, tensor<f32>) -> tensor<complex<f32>>
        %broadcast_in_dim.arg0.18 = stablehlo.broadcast_in_dim %complex.arg0.2, dims = [] : (tensor<complex<f32>>) -> tensor<3xcomplex<f32>>
        %multiply.arg0.18 = stablehlo.multiply %broadcast_in_dim.arg0.18, %reshape.arg0.1 : tensor<3xcomplex<f32>>
        %add.arg0.7 = stablehlo.add %multiply.arg0.17, %multiply.arg0.18 : tensor<3xcomplex<f32>>
        %broadcast_in_dim.arg0.19 = stablehlo.broadcast_in_dim %select.arg0.23, dims = [] : (tensor<complex<f32>>) -> tensor<3xcomplex<f32>>
        %multiply.arg0.19 = stablehlo.multiply %broadcast_in_dim.arg0.19, %reshape.arg0.1 : tensor<3xcomplex<f32>>
        %broadcast_in_dim.arg0.20 = stablehlo.broadcast_in_dim %select.arg0.24, dims = [] : (tensor<complex<f32>>) -> tensor<3xcomplex<f32>>
        %multiply.arg0.20 = stablehlo.multiply %broadcast_in_dim.arg0.20, %carry.arg0.14 : tensor<3xcomplex<f32>>
        %subtract.arg0.7 = stablehlo.subtract %multiply.arg0.19, %multiply.arg0.20 : tensor<3xcomplex<f32>>
        %add_1.arg0.5 = stablehlo.add %carry.arg0.13, %constant.1.i32 : tensor<i32>
        %broadcast_in_dim.arg0.21 = stablehlo.broadcast_in_dim %add.arg0.7, dims = [1] : (tensor<3xcomplex<f32>>) -> tensor<1x3xcomplex<f32>>
        %dynamic_update_slice.arg0.2 = stablehlo.dynamic_update_slice %carry.arg0.15, %broadcast_in_dim.arg0.21, %carry.arg0.12, %constant.0.i64 : (tensor<3x3xcomplex<f32>>, tensor<1x3xcomplex<f32>>, tensor<i64>, tensor<i64>) -> tensor<3x3xcomplex<f32>>
        %broadcast_in_dim.arg0.22 = stablehlo.broadcast_in_dim %select.arg0.23, dims = [] : (tensor<complex<f32>>) -> tensor<1xcomplex<f32>>
        %dynamic_update_slice.arg0.3 = stablehlo.dynamic_update_slice %carry.arg0.16, %broadcast_in_dim.arg0.22, %carry.arg0.12 : (tensor<3xcomplex<f32>>, tensor<1xcomplex<f32>>, tensor<i64>) -> tensor<3xcomplex<f32>>
        %broadcast_in_dim.arg0.23 = stablehlo.broadcast_in_dim %select.arg0.24, dims = [] : (tensor<complex<f32>>) -> tensor<1xcomplex<f32>>
        %dynamic_update_slice.arg0.4 = stablehlo.dynamic_update_slice %carry.arg0.17, %broadcast_in_dim.arg0.23, %carry.arg0.12 : (tensor<3xcomplex<f32>>, tensor<1xcomplex<f32>>, tensor<i64>) -> tensor<3xcomplex<f32>>
        %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
        %add_1.arg0.6 = stablehlo.add %carry.arg0.12, %constant.1.i64 : tensor<i64>
        stablehlo.return %add_1.arg0.6, %add_1.arg0.5, %subtract.arg0.7, %dynamic_update_slice.arg0.2, %dynamic_update_slice.arg0.3, %dynamic_update_slice.arg0.4 : tensor<i64>, tensor<i32>, tensor<3xcomplex<f32>>, tensor<3x3xcomplex<f32>>, tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>
      }
      %select.arg0.25 = stablehlo.select %compare.4, %while.arg0.15, %constant.0.0_0.0.3x3xcomplexf32 : tensor<3x3xi1>, tensor<3x3xcomplex<f32>>
      %transpose.arg0.1 = stablehlo.transpose %select.arg0.25, dims = [1, 0] : (tensor<3x3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
      %real.arg0.8 = stablehlo.real %transpose.arg0.1 : (tensor<3x3xcomplex<f32>>) -> tensor<3x3xf32>
      %imag.arg0.7 = stablehlo.imag %transpose.arg0.1 : (tensor<3x3xcomplex<f32>>) -> tensor<3x3xf32>
      %negate.arg0.6 = stablehlo.negate %imag.arg0.7 : tensor<3x3xf32>
      %complex.arg0.3 = stablehlo.complex %real.arg0.8, %negate.arg0.6 : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xcomplex<f32>>
      %slice.arg0.3 = stablehlo.slice %while.arg0.17 [0:2] : (tensor<3xcomplex<f32>>) -> tensor<2xcomplex<f32>>
      %concatenate.arg0.2 = stablehlo.concatenate %constant.0.0_0.0.1xcomplexf32, %slice.arg0.3, dim = 0 : (tensor<1xcomplex<f32>>, tensor<2xcomplex<f32>>) -> tensor<3xcomplex<f32>>
      %reshape.arg0.2 = stablehlo.reshape %concatenate.arg0.2 : (tensor<3xcomplex<f32>>) -> tensor<3x1xcomplex<f32>>
      %negate.arg0.7 = stablehlo.negate %reshape.arg0.2 : tensor<3x1xcomplex<f32>>
      %reshape.arg0.3 = stablehlo.reshape %negate.arg0.7 : (tensor<3x1xcomplex<f32>>) -> tensor<3xcomplex<f32>>
      %broadcast_in_dim.arg0.24 = stablehlo.broadcast_in_dim %reshape.arg0.3, dims = [0] : (tensor<3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
      %slice.arg0.4 = stablehlo.slice %while.arg0.16 [0:2] : (tensor<3xcomplex<f32>>) -> tensor<2xcomplex<f32>>
      %constant.1.0_0.0.1xcomplexf32 = stablehlo.constant dense<(1.0,0.0)> : tensor<1xcomplex<f32>>
      %concatenate.arg0.3 = stablehlo.concatenate %constant.1.0_0.0.1xcomplexf32, %slice.arg0.4, dim = 0 : (tensor<1xcomplex<f32>>, tensor<2xcomplex<f32>>) -> tensor<3xcomplex<f32>>
      %broadcast_in_dim.arg0.25 = stablehlo.broadcast_in_dim %concatenate.arg0.3, dims = [0] : (tensor<3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
      %multiply.arg0.21 = stablehlo.multiply %broadcast_in_dim.arg0.25, %complex.arg0.3 : tensor<3x3xcomplex<f32>>
      %recurrence.arg0.0 = stablehlo.composite "ferrule.recurrence" %broadcast_in_dim.arg0.24, %multiply.arg0.21 {composite_attributes = {axis = 0, reverse = false}, decomposition = @recurrence_380e8979} : (tensor<3x3xcomplex<f32>>, tensor<3x3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
      %reshape.arg0.4 = stablehlo.reshape %slice.arg0.4 : (tensor<2xcomplex<f32>>) -> tensor<2x1xcomplex<f32>>
      %real.arg0.9 = stablehlo.real %reshape.arg0.4 : (tensor<2x1xcomplex<f32>>) -> tensor<2x1xf32>
      %imag.arg0.8 = stablehlo.imag %reshape.arg0.4 : (tensor<2x1xcomplex<f32>>) -> tensor<2x1xf32>
      %negate.arg0.8 = stablehlo.negate %imag.arg0.8 : tensor<2x1xf32>
      %complex.arg0.4 = stablehlo.complex %real.arg0.9, %negate.arg0.8 : (tensor<2x1xf32>, tensor<2x1xf32>) -> tensor<2x1xcomplex<f32>>
      %slice.arg0.5 = stablehlo.slice %recurrence.arg0.0 [0:2, 0:3] : (tensor<3x3xcomplex<f32>>) -> tensor<2x3xcomplex<f32>>
      %reshape.arg0.5 = stablehlo.reshape %complex.arg0.4 : (tensor<2x1xcomplex<f32>>) -> tensor<2xcomplex<f32>>
      %broadcast_in_dim.arg0.26 = stablehlo.broadcast_in_dim %reshape.arg0.5, dims = [0] : (tensor<2xcomplex<f32>>) -> tensor<2x3xcomplex<f32>>
      %multiply.arg0.22 = stablehlo.multiply %broadcast_in_dim.arg0.26, %slice.arg0.5 : tensor<2x3xcomplex<f32>>
      %reshape.arg0.6 = stablehlo.reshape %slice.arg0.3 : (tensor<2xcomplex<f32>>) -> tensor<2x1xcomplex<f32>>
      %real.arg0.10 = stablehlo.real %reshape.arg0.6 : (tensor<2x1xcomplex<f32>>) -> tensor<2x1xf32>
      %imag.arg0.9 = stablehlo.imag %reshape.arg0.6 : (tensor<2x1xcomplex<f32>>) -> tensor<2x1xf32>
      %negate.arg0.9 = stablehlo.negate %imag.arg0.9 : tensor<2x1xf32>
      %complex.arg0.5 = stablehlo.complex %real.arg0.10, %negate.arg0.9 : (tensor<2x1xf32>, tensor<2x1xf32>) -> tensor<2x1xcomplex<f32>>
      %slice.arg0.6 = stablehlo.slice %complex.arg0.3 [1:3, 0:3] : (tensor<3x3xcomplex<f32>>) -> tensor<2x3xcomplex<f32>>
      %reshape.arg0.7 = stablehlo.reshape %complex.arg0.5 : (tensor<2x1xcomplex<f32>>) -> tensor<2xcomplex<f32>>
      %broadcast_in_dim.arg0.27 = stablehlo.broadcast_in_dim %reshape.arg0.7, dims = [0] : (tensor<2xcomplex<f32>>) -> tensor<2x3xcomplex<f32>>
      %multiply.arg0.23 = stablehlo.multiply %broadcast_in_dim.arg0.27, %slice.arg0.6 : tensor<2x3xcomplex<f32>>
      %add.arg0.8 = stablehlo.add %multiply.arg0.22, %multiply.arg0.23 : tensor<2x3xcomplex<f32>>
      %slice.arg0.7 = stablehlo.slice %recurrence.arg0.0 [2:3, 0:3] : (tensor<3x3xcomplex<f32>>) -> tensor<1x3xcomplex<f32>>
      %concatenate.arg0.4 = stablehlo.concatenate %add.arg0.8, %slice.arg0.7, dim = 0 : (tensor<2x3xcomplex<f32>>, tensor<1x3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
      %transpose.arg0.2 = stablehlo.transpose %concatenate.arg0.4, dims = [1, 0] : (tensor<3x3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
      %real.arg0.11 = stablehlo.real %transpose.arg0.2 : (tensor<3x3xcomplex<f32>>) -> tensor<3x3xf32>
      %imag.arg0.10 = stablehlo.imag %transpose.arg0.2 : (tensor<3x3xcomplex<f32>>) -> tensor<3x3xf32>
      %negate.arg0.10 = stablehlo.negate %imag.arg0.10 : tensor<3x3xf32>
      %complex.arg0.6 = stablehlo.complex %real.arg0.11, %negate.arg0.10 : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xcomplex<f32>>
      %add.arg0.9 = stablehlo.add %complex.arg0.6, %multiply.arg0.12 : tensor<3x3xcomplex<f32>>
      %real.arg0.12 = stablehlo.real %add.arg0.9 : (tensor<3x3xcomplex<f32>>) -> tensor<3x3xf32>
      %abs.arg0.8 = stablehlo.abs %real.arg0.12 : tensor<3x3xf32>
      %imag.arg0.11 = stablehlo.imag %add.arg0.9 : (tensor<3x3xcomplex<f32>>) -> tensor<3x3xf32>
      %abs.arg0.9 = stablehlo.abs %imag.arg0.11 : tensor<3x3xf32>
      %maximum.arg0.2 = stablehlo.maximum %abs.arg0.8, %abs.arg0.9 : tensor<3x3xf32>
      %broadcast_in_dim.arg0.28 = stablehlo.broadcast_in_dim %multiply_5_9604645e-08.arg0.0, dims = [] : (tensor<f32>) -> tensor<3x3xf32>
      %compare.arg0.27 = stablehlo.compare GT, %maximum.arg0.2, %broadcast_in_dim.arg0.28 : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xi1>
      %not.arg0.1 = stablehlo.not %compare.arg0.27 : tensor<3x3xi1>
      %and.arg0.2 = stablehlo.and %compare.1, %not.arg0.1 : tensor<3x3xi1>
      %select.arg0.26 = stablehlo.select %and.arg0.2, %constant.0.0_0.0.3x3xcomplexf32, %add.arg0.9 : tensor<3x3xi1>, tensor<3x3xcomplex<f32>>
      %multiply.arg0.24 = stablehlo.multiply %broadcast_in_dim.arg0.25, %carry.arg0.11 : tensor<3x3xcomplex<f32>>
      %recurrence.arg0.1 = stablehlo.composite "ferrule.recurrence" %broadcast_in_dim.arg0.24, %multiply.arg0.24 {composite_attributes = {axis = 0, reverse = false}, decomposition = @recurrence_380e8979} : (tensor<3x3xcomplex<f32>>, tensor<3x3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
      %slice.arg0.8 = stablehlo.slice %recurrence.arg0.1 [0:2, 0:3] : (tensor<3x3xcomplex<f32>>) -> tensor<2x3xcomplex<f32>>
      %multiply.arg0.25 = stablehlo.multiply %broadcast_in_dim.arg0.26, %slice.arg0.8 : tensor<2x3xcomplex<f32>>
      %slice.arg0.9 = stablehlo.slice %carry.arg0.11 [1:3, 0:3] : (tensor<3x3xcomplex<f32>>) -> tensor<2x3xcomplex<f32>>
      %multiply.arg0.26 = stablehlo.multiply %broadcast_in_dim.arg0.27, %slice.arg0.9 : tensor<2x3xcomplex<f32>>
      %add.arg0.10 = stablehlo.add %multiply.arg0.25, %multiply.arg0.26 : tensor<2x3xcomplex<f32>>
      %slice.arg0.10 = stablehlo.slice %recurrence.arg0.1 [2:3, 0:3] : (tensor<3x3xcomplex<f32>>) -> tensor<1x3xcomplex<f32>>
      %concatenate.arg0.5 = stablehlo.concatenate %add.arg0.10, %slice.arg0.10, dim = 0 : (tensor<2x3xcomplex<f32>>, tensor<1x3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
      %select.arg0.27 = stablehlo.select %compare.3, %select.arg0.26, %constant.0.0_0.0.3x3xcomplexf32 : tensor<3x3xi1>, tensor<3x3xcomplex<f32>>
      %reduce.arg0.12 = stablehlo.reduce(%select.arg0.27 init: %constant.0.0_0.0.complexf32) applies stablehlo.add across dimensions = [0] : (tensor<3x3xcomplex<f32>>, tensor<complex<f32>>) -> tensor<3xcomplex<f32>>
      %compare.arg0.28 = stablehlo.compare NE, %reduce.arg0.12, %constant.0.0_0.0.3xcomplexf32 : (tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>) -> tensor<3xi1>
      %reduce.arg0.13 = stablehlo.reduce(%compare.arg0.28 init: %constant.false.i1) applies stablehlo.or across dimensions = [0] : (tensor<3xi1>, tensor<i1>) -> tensor<i1>
      %constant.90.i32 = stablehlo.constant dense<90> : tensor<i32>
      %compare.arg0.29 = stablehlo.compare LT, %add_1.arg0.3, %constant.90.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %and.arg0.3 = stablehlo.and %reduce.arg0.13, %compare.arg0.29 : tensor<i1>
      stablehlo.return %and.arg0.3, %add_1.arg0.3, %select.arg0.26, %concatenate.arg0.5 : tensor<i1>, tensor<i32>, tensor<3x3xcomplex<f32>>, tensor<3x3xcomplex<f32>>
    }
    %select.arg0.28 = stablehlo.select %compare.3, %while.arg0.10, %constant.0.0_0.0.3x3xcomplexf32 : tensor<3x3xi1>, tensor<3x3xcomplex<f32>>
    %reduce.arg0.14 = stablehlo.reduce(%select.arg0.28 init: %constant.0.0_0.0.complexf32) applies stablehlo.add across dimensions = [0] : (tensor<3x3xcomplex<f32>>, tensor<complex<f32>>) -> tensor<3xcomplex<f32>>
    %compare.arg0.30 = stablehlo.compare EQ, %reduce.arg0.14, %constant.0.0_0.0.3xcomplexf32 : (tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>) -> tensor<3xi1>
    %constant.true.i1 = stablehlo.constant dense<true> : tensor<i1>
    %reduce.arg0.15 = stablehlo.reduce(%compare.arg0.30 init: %constant.true.i1) applies stablehlo.and across dimensions = [0] : (tensor<3xi1>, tensor<i1>) -> tensor<i1>
    %constant.0.3xi64 = stablehlo.constant dense<0> : tensor<3xi64>
    %add_0.0 = stablehlo.add %iota.0, %constant.0.3xi64 : tensor<3xi64>
    %broadcast_in_dim.arg0.29 = stablehlo.broadcast_in_dim %add_0.0, dims = [0] : (tensor<3xi64>) -> tensor<3x1xi64>
    %broadcast_in_dim.arg0.30 = stablehlo.broadcast_in_dim %add_0.0, dims = [0] : (tensor<3xi64>) -> tensor<3x1xi64>
    %concatenate.arg0.6 = stablehlo.concatenate %broadcast_in_dim.arg0.29, %broadcast_in_dim.arg0.30, dim = 1 : (tensor<3x1xi64>, tensor<3x1xi64>) -> tensor<3x2xi64>
    %gather.arg0.10 = "stablehlo.gather"(%while.arg0.10, %concatenate.arg0.6) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0, 1], start_index_map = [0, 1], index_vector_dim = 1>, slice_sizes = array<i64: 1, 1>}> : (tensor<3x3xcomplex<f32>>, tensor<3x2xi64>) -> tensor<3xcomplex<f32>>
    %multiply.arg0.27 = stablehlo.multiply %real.arg0.0, %real.arg0.0 : tensor<3x3xf32>
    %multiply.arg0.28 = stablehlo.multiply %imag.arg0.0, %imag.arg0.0 : tensor<3x3xf32>
    %add.arg0.11 = stablehlo.add %multiply.arg0.27, %multiply.arg0.28 : tensor<3x3xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.arg0.16 = stablehlo.reduce(%add.arg0.11 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0, 1] : (tensor<3x3xf32>, tensor<f32>) -> tensor<f32>
    %sqrt.arg0.3 = stablehlo.sqrt %reduce.arg0.16 : tensor<f32>
    %constant.2.3841858e-07.f32 = stablehlo.constant dense<2.3841858e-07> : tensor<f32>
    %multiply_2_3841858e-07.arg0.0 = stablehlo.multiply %constant.2.3841858e-07.f32, %sqrt.arg0.3 : tensor<f32>
    %real.arg0.13 = stablehlo.real %gather.arg0.10 : (tensor<3xcomplex<f32>>) -> tensor<3xf32>
    %imag.arg0.12 = stablehlo.imag %gather.arg0.10 : (tensor<3xcomplex<f32>>) -> tensor<3xf32>
    %abs.arg0.10 = stablehlo.abs %imag.arg0.12 : tensor<3xf32>
    %broadcast_in_dim.arg0.31 = stablehlo.broadcast_in_dim %multiply_2_3841858e-07.arg0.0, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %compare.arg0.31 = stablehlo.compare GT, %abs.arg0.10, %broadcast_in_dim.arg0.31 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %select.arg0.29 = stablehlo.select %compare.arg0.31, %imag.arg0.12, %constant.0.0.3xf32 : tensor<3xi1>, tensor<3xf32>
    %complex.arg0.7 = stablehlo.complex %real.arg0.13, %select.arg0.29 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xcomplex<f32>>
    %abs.arg0.11 = stablehlo.abs %multiply_5_9604645e-08.arg0.0 : tensor<f32>
    %constant.0x7F800000.f32 = stablehlo.constant dense<0x7F800000> : tensor<f32>
    %compare.arg0.32 = stablehlo.compare LT, %abs.arg0.11, %constant.0x7F800000.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %and.arg0.4 = stablehlo.and %reduce.arg0.15, %compare.arg0.32 : tensor<i1>
    %convert.arg0.9 = stablehlo.convert %select.arg0.5 : (tensor<f32>) -> tensor<complex<f32>>
    %broadcast_in_dim.arg0.32 = stablehlo.broadcast_in_dim %convert.arg0.9, dims = [] : (tensor<complex<f32>>) -> tensor<3xcomplex<f32>>
    %multiply.arg0.29 = stablehlo.multiply %complex.arg0.7, %broadcast_in_dim.arg0.32 : tensor<3xcomplex<f32>>
    %convert.arg0.10 = stablehlo.convert %select.arg0.0 : (tensor<f32>) -> tensor<complex<f32>>
    %broadcast_in_dim.arg0.33 = stablehlo.broadcast_in_dim %convert.arg0.10, dims = [] : (tensor<complex<f32>>) -> tensor<3xcomplex<f32>>
    %multiply.arg0.30 = stablehlo.multiply %multiply.arg0.29, %broadcast_in_dim.arg0.33 : tensor<3xcomplex<f32>>
    %broadcast_in_dim.arg0.34 = stablehlo.broadcast_in_dim %and.arg0.4, dims = [] : (tensor<i1>) -> tensor<3xi1>
    %constant.0x7FC00000_0.0.3xcomplexf32 = stablehlo.constant dense<(0x7FC00000,0.0)> : tensor<3xcomplex<f32>>
    %select.arg0.30 = stablehlo.select %broadcast_in_dim.arg0.34, %multiply.arg0.30, %constant.0x7FC00000_0.0.3xcomplexf32 : tensor<3xi1>, tensor<3xcomplex<f32>>
    %convert.arg0.11 = stablehlo.convert %while.arg0.6 : (tensor<3x3xf32>) -> tensor<3x3xcomplex<f32>>
    %transpose.arg0.3 = stablehlo.transpose %while.arg0.11, dims = [1, 0] : (tensor<3x3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
    %real.arg0.14 = stablehlo.real %transpose.arg0.3 : (tensor<3x3xcomplex<f32>>) -> tensor<3x3xf32>
    %imag.arg0.13 = stablehlo.imag %transpose.arg0.3 : (tensor<3x3xcomplex<f32>>) -> tensor<3x3xf32>
    %negate.arg0.11 = stablehlo.negate %imag.arg0.13 : tensor<3x3xf32>
    %complex.arg0.8 = stablehlo.complex %real.arg0.14, %negate.arg0.11 : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xcomplex<f32>>
    %maximum_5_9604645e-08.arg0.0 = stablehlo.maximum %multiply_5_9604645e-08.arg0.0, %constant.5.9604645e-08.f32 : tensor<f32>
    %convert.arg0.12 = stablehlo.convert %maximum_5_9604645e-08.arg0.0 : (tensor<f32>) -> tensor<complex<f32>>
    %constant.2.i32 = stablehlo.constant dense<2> : tensor<i32>
    %while.arg0.18, %while.arg0.19, %while.arg0.20 = stablehlo.while(%carry.arg0.18 = %constant.0.i64, %carry.arg0.19 = %constant.2.i32, %carry.arg0.20 = %constant.0.0_0.0.3x3xcomplexf32) : tensor<i64>, tensor<i32>, tensor<3x3xcomplex<f32>>
    cond {
      %constant.3.i64 = stablehlo.constant dense<3> : tensor<i64>
      %compare.arg0.33 = stablehlo.compare LT, %carry.arg0.18, %constant.3.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.arg0.33 : tensor<i1>
    } do {
      %constant.2.i64 = stablehlo.constant dense<2> : tensor<i64>
      %subtract_2.arg0.0 = stablehlo.subtract %constant.2.i64, %carry.arg0.18 : tensor<i64>
      %dynamic_slice.arg0.1 = stablehlo.dynamic_slice %while.arg0.10, %subtract_2.arg0.0, %constant.0.i64, sizes = [1, 3] : (tensor<3x3xcomplex<f32>>, tensor<i64>, tensor<i64>) -> tensor<1x3xcomplex<f32>>
      %reshape.arg0.8 = stablehlo.reshape %dynamic_slice.arg0.1 : (tensor<1x3xcomplex<f32>>) -> tensor<3xcomplex<f32>>
      %convert.arg0.13 = stablehlo.convert %carry.arg0.19 : (tensor<i32>) -> tensor<i64>
      %gather.arg0.11 = "stablehlo.gather"(%gather.arg0.10, %convert.arg0.13) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1>}> : (tensor<3xcomplex<f32>>, tensor<i64>) -> tensor<complex<f32>>
      %broadcast_in_dim.arg0.35 = stablehlo.broadcast_in_dim %gather.arg0.11, dims = [] : (tensor<complex<f32>>) -> tensor<3xcomplex<f32>>
      %subtract.arg0.8 = stablehlo.subtract %gather.arg0.10, %broadcast_in_dim.arg0.35 : tensor<3xcomplex<f32>>
      %broadcast_in_dim.arg0.36 = stablehlo.broadcast_in_dim %carry.arg0.19, dims = [] : (tensor<i32>) -> tensor<3xi32>
      %compare.arg0.34 = stablehlo.compare EQ, %convert.0, %broadcast_in_dim.arg0.36 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi1>
      %dot_general.arg0.1 = stablehlo.dot_general %reshape.arg0.8, %carry.arg0.20, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<3xcomplex<f32>>, tensor<3x3xcomplex<f32>>) -> tensor<3xcomplex<f32>>
      %real.arg0.15 = stablehlo.real %subtract.arg0.8 : (tensor<3xcomplex<f32>>) -> tensor<3xf32>
      %abs.arg0.12 = stablehlo.abs %real.arg0.15 : tensor<3xf32>
      %imag.arg0.14 = stablehlo.imag %subtract.arg0.8 : (tensor<3xcomplex<f32>>) -> tensor<3xf32>
      %abs.arg0.13 = stablehlo.abs %imag.arg0.14 : tensor<3xf32>
      %maximum.arg0.3 = stablehlo.maximum %abs.arg0.12, %abs.arg0.13 : tensor<3xf32>
      %broadcast_in_dim.arg0.37 = stablehlo.broadcast_in_dim %maximum_5_9604645e-08.arg0.0, dims = [] : (tensor<f32>) -> tensor<3xf32>
      %compare.arg0.35 = stablehlo.compare LT, %maximum.arg0.3, %broadcast_in_dim.arg0.37 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
      %broadcast_in_dim.arg0.38 = stablehlo.broadcast_in_dim %convert.arg0.12, dims = [] : (tensor<complex<f32>>) -> tensor<3xcomplex<f32>>
      %select.arg0.31 = stablehlo.select %compare.arg0.35, %broadcast_in_dim.arg0.38, %subtract.arg0.8 : tensor<3xi1>, tensor<3xcomplex<f32>>
      %divide.arg0.11 = stablehlo.divide %dot_general.arg0.1, %select.arg0.31 : tensor<3xcomplex<f32>>
      %constant.1.0_0.0.3xcomplexf32 = stablehlo.constant dense<(1.0,0.0)> : tensor<3xcomplex<f32>>
      %select.arg0.32 = stablehlo.select %compare.arg0.34, %constant.1.0_0.0.3xcomplexf32, %divide.arg0.11 : tensor<3xi1>, tensor<3xcomplex<f32>>
      %scatter.arg0.0 = "stablehlo.scatter"(%carry.arg0.20, %convert.arg0.13, %select.arg0.32) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 0>}> ({
      ^bb0(%old.arg0.0: tensor<complex<f32>>, %new.arg0.0: tensor<complex<f32>>):
        stablehlo.return %new.arg0.0 : tensor<complex<f32>>
      }) : (tensor<3x3xcomplex<f32>>, tensor<i64>, tensor<3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
      %real.arg0.16 = stablehlo.real %select.arg0.32 : (tensor<3xcomplex<f32>>) -> tensor<3xf32>
      %abs.arg0.14 = stablehlo.abs %real.arg0.16 : tensor<3xf32>
      %imag.arg0.15 = stablehlo.imag %select.arg0.32 : (tensor<3xcomplex<f32>>) -> tensor<3xf32>
      %abs.arg0.15 = stablehlo.abs %imag.arg0.15 : tensor<3xf32>
      %maximum.arg0.4 = stablehlo.maximum %abs.arg0.14, %abs.arg0.15 : tensor<3xf32>
      %maximum_1.arg0.0 = stablehlo.maximum %maximum.arg0.4, %constant.1.0.3xf32 : tensor<3xf32>
      %divide_1.arg0.0 = stablehlo.divide %constant.1.0.3xf32, %maximum_1.arg0.0 : tensor<3xf32>
      %convert.arg0.14 = stablehlo.convert %divide_1.arg0.0 : (tensor<3xf32>) -> tensor<3xcomplex<f32>>
      %broadcast_in_dim.arg0.39 = stablehlo.broadcast_in_dim %convert.arg0.14, dims = [1] : (tensor<3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
      %multiply.arg0.31 = stablehlo.multiply %scatter.arg0.0, %broadcast_in_dim.arg0.39 : tensor<3x3xcomplex<f32>>
      %constant.-1.i32 = stablehlo.constant dense<-1> : tensor<i32>
      %add_-1.arg0.0 = stablehlo.add %carry.arg0.19, %constant.-1.i32 : tensor<i32>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.arg0.7 = stablehlo.add %carry.arg0.18, %constant.1.i64 : tensor<i64>
      stablehlo.return %add_1.arg0.7, %add_-1.arg0.0, %multiply.arg0.31 : tensor<i64>, tensor<i32>, tensor<3x3xcomplex<f32>>
    }
    %dot_general.arg0.2 = stablehlo.dot_general %complex.arg0.8, %while.arg0.20, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<3x3xcomplex<f32>>, tensor<3x3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
    %reshape.arg0.9 = stablehlo.reshape %while.arg0.7 : (tensor<3xf32>) -> tensor<3x1xf32>
    %real.arg0.17 = stablehlo.real %convert.arg0.11 : (tensor<3x3xcomplex<f32>>) -> tensor<3x3xf32>
    %imag.arg0.16 = stablehlo.imag %convert.arg0.11 : (tensor<3x3xcomplex<f32>>) -> tensor<3x3xf32>
    %negate.arg0.12 = stablehlo.negate %imag.arg0.16 : tensor<3x3xf32>
    %complex.arg0.9 = stablehlo.complex %real.arg0.17, %negate.arg0.12 : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xcomplex<f32>>
    %dot_general.arg0.3 = stablehlo.dot_general %complex.arg0.9, %convert.arg0.11, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<3x3xcomplex<f32>>, tensor<3x3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
    %convert.arg0.15 = stablehlo.convert %reshape.arg0.9 : (tensor<3x1xf32>) -> tensor<3x1xcomplex<f32>>
    %reshape.arg0.10 = stablehlo.reshape %convert.arg0.15 : (tensor<3x1xcomplex<f32>>) -> tensor<3xcomplex<f32>>
    %broadcast_in_dim.arg0.40 = stablehlo.broadcast_in_dim %reshape.arg0.10, dims = [0] : (tensor<3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
    %multiply.arg0.32 = stablehlo.multiply %broadcast_in_dim.arg0.40, %dot_general.arg0.3 : tensor<3x3xcomplex<f32>>
    %convert.2 = stablehlo.convert %compare.2 : (tensor<3x3xi1>) -> tensor<3x3xf32>
    %broadcast_in_dim.arg0.41 = stablehlo.broadcast_in_dim %while.arg0.7, dims = [1] : (tensor<3xf32>) -> tensor<3x3xf32>
    %multiply.arg0.33 = stablehlo.multiply %convert.2, %broadcast_in_dim.arg0.41 : tensor<3x3xf32>
    %convert.arg0.16 = stablehlo.convert %multiply.arg0.33 : (tensor<3x3xf32>) -> tensor<3x3xcomplex<f32>>
    %subtract.arg0.9 = stablehlo.subtract %convert.arg0.16, %constant.0.0_0.0.3x3xcomplexf32 : tensor<3x3xcomplex<f32>>
    %slice.arg0.11 = stablehlo.slice %subtract.arg0.9 [2:3, 0:3] : (tensor<3x3xcomplex<f32>>) -> tensor<1x3xcomplex<f32>>
    %reshape.arg0.11 = stablehlo.reshape %slice.arg0.11 : (tensor<1x3xcomplex<f32>>) -> tensor<3xcomplex<f32>>
    %slice.arg0.12 = stablehlo.slice %subtract.arg0.9 [1:2, 0:3] : (tensor<3x3xcomplex<f32>>) -> tensor<1x3xcomplex<f32>>
    %reshape.arg0.12 = stablehlo.reshape %slice.arg0.12 : (tensor<1x3xcomplex<f32>>) -> tensor<3xcomplex<f32>>
    %slice.arg0.13 = stablehlo.slice %multiply.arg0.32 [1:2, 2:3] : (tensor<3x3xcomplex<f32>>) -> tensor<1x1xcomplex<f32>>
    %reshape.arg0.13 = stablehlo.reshape %slice.arg0.13 : (tensor<1x1xcomplex<f32>>) -> tensor<complex<f32>>
    %broadcast_in_dim.arg0.42 = stablehlo.broadcast_in_dim %reshape.arg0.13, dims = [] : (tensor<complex<f32>>) -> tensor<3xcomplex<f32>>
    %multiply.arg0.34 = stablehlo.multiply %broadcast_in_dim.arg0.42, %reshape.arg0.11 : tensor<3xcomplex<f32>>
    %subtract.arg0.10 = stablehlo.subtract %reshape.arg0.12, %multiply.arg0.34 : tensor<3xcomplex<f32>>
    %slice.arg0.14 = stablehlo.slice %subtract.arg0.9 [0:1, 0:3] : (tensor<3x3xcomplex<f32>>) -> tensor<1x3xcomplex<f32>>
    %reshape.arg0.14 = stablehlo.reshape %slice.arg0.14 : (tensor<1x3xcomplex<f32>>) -> tensor<3xcomplex<f32>>
    %slice.arg0.15 = stablehlo.slice %multiply.arg0.32 [0:1, 2:3] : (tensor<3x3xcomplex<f32>>) -> tensor<1x1xcomplex<f32>>
    %reshape.arg0.15 = stablehlo.reshape %slice.arg0.15 : (tensor<1x1xcomplex<f32>>) -> tensor<complex<f32>>
    %broadcast_in_dim.arg0.43 = stablehlo.broadcast_in_dim %reshape.arg0.15, dims = [] : (tensor<complex<f32>>) -> tensor<3xcomplex<f32>>
    %multiply.arg0.35 = stablehlo.multiply %broadcast_in_dim.arg0.43, %reshape.arg0.11 : tensor<3xcomplex<f32>>
    %subtract.arg0.11 = stablehlo.subtract %reshape.arg0.14, %multiply.arg0.35 : tensor<3xcomplex<f32>>
    %slice.arg0.16 = stablehlo.slice %multiply.arg0.32 [0:1, 1:2] : (tensor<3x3xcomplex<f32>>) -> tensor<1x1xcomplex<f32>>
    %reshape.arg0.16 = stablehlo.reshape %slice.arg0.16 : (tensor<1x1xcomplex<f32>>) -> tensor<complex<f32>>
    %broadcast_in_dim.arg0.44 = stablehlo.broadcast_in_dim %reshape.arg0.16, dims = [] : (tensor<complex<f32>>) -> tensor<3xcomplex<f32>>
    %multiply.arg0.36 = stablehlo.multiply %broadcast_in_dim.arg0.44, %subtract.arg0.10 : tensor<3xcomplex<f32>>
    %subtract.arg0.12 = stablehlo.subtract %subtract.arg0.11, %multiply.arg0.36 : tensor<3xcomplex<f32>>
    %reshape.arg0.17 = stablehlo.reshape %subtract.arg0.12 : (tensor<3xcomplex<f32>>) -> tensor<1x3xcomplex<f32>>
    %reshape.arg0.18 = stablehlo.reshape %subtract.arg0.10 : (tensor<3xcomplex<f32>>) -> tensor<1x3xcomplex<f32>>
    %concatenate.arg0.7 = stablehlo.concatenate %reshape.arg0.17, %reshape.arg0.18, %slice.arg0.11, dim = 0 : (tensor<1x3xcomplex<f32>>, tensor<1x3xcomplex<f32>>, tensor<1x3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
    %convert.arg0.17 = stablehlo.convert %concatenate.arg0.7 : (tensor<3x3xcomplex<f32>>) -> tensor<3x3xf32>
    %dot_general.arg0.4 = stablehlo.dot_general %complex.arg0.9, %dot_general.arg0.2, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<3x3xcomplex<f32>>, tensor<3x3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
    %convert.arg0.18 = stablehlo.convert %convert.arg0.17 : (tensor<3x3xf32>) -> tensor<3x3xcomplex<f32>>
    %dot_general.arg0.5 = stablehlo.dot_general %convert.arg0.18, %dot_general.arg0.4, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<3x3xcomplex<f32>>, tensor<3x3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
    %dot_general.arg0.6 = stablehlo.dot_general %convert.arg0.11, %dot_general.arg0.5, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<3x3xcomplex<f32>>, tensor<3x3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
    %subtract.arg0.13 = stablehlo.subtract %dot_general.arg0.2, %dot_general.arg0.6 : tensor<3x3xcomplex<f32>>
    %reshape.arg0.19 = stablehlo.reshape %while.arg0.2 : (tensor<3xf32>) -> tensor<3x1xf32>
    %convert.arg0.19 = stablehlo.convert %reshape.arg0.19 : (tensor<3x1xf32>) -> tensor<3x1xcomplex<f32>>
    %reshape.arg0.20 = stablehlo.reshape %convert.arg0.19 : (tensor<3x1xcomplex<f32>>) -> tensor<3xcomplex<f32>>
    %broadcast_in_dim.arg0.45 = stablehlo.broadcast_in_dim %reshape.arg0.20, dims = [0] : (tensor<3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
    %multiply.arg0.37 = stablehlo.multiply %broadcast_in_dim.arg0.45, %subtract.arg0.13 : tensor<3x3xcomplex<f32>>
    %real.arg0.18 = stablehlo.real %multiply.arg0.37 : (tensor<3x3xcomplex<f32>>) -> tensor<3x3xf32>
    %abs.arg0.16 = stablehlo.abs %real.arg0.18 : tensor<3x3xf32>
    %imag.arg0.17 = stablehlo.imag %multiply.arg0.37 : (tensor<3x3xcomplex<f32>>) -> tensor<3x3xf32>
    %abs.arg0.17 = stablehlo.abs %imag.arg0.17 : tensor<3x3xf32>
    %maximum.arg0.5 = stablehlo.maximum %abs.arg0.16, %abs.arg0.17 : tensor<3x3xf32>
    %reduce.arg0.17 = stablehlo.reduce(%maximum.arg0.5 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [0] : (tensor<3x3xf32>, tensor<f32>) -> tensor<3xf32>
    %convert.arg0.20 = stablehlo.convert %reduce.arg0.17 : (tensor<3xf32>) -> tensor<3xcomplex<f32>>
    %broadcast_in_dim.arg0.46 = stablehlo.broadcast_in_dim %convert.arg0.20, dims = [1] : (tensor<3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
    %divide.arg0.12 = stablehlo.divide %multiply.arg0.37, %broadcast_in_dim.arg0.46 : tensor<3x3xcomplex<f32>>
    return %select.arg0.30, %divide.arg0.12 : tensor<3xcomplex<f32>>, tensor<3x3xcomplex<f32>>
  }
  func.func @main(
    %a: tensor<3x3xf32> {ferrule.name = "a"}
  ) -> (
    tensor<3xcomplex<f32>> {ferrule.name = "result.0"},
    tensor<3x3xcomplex<f32>> {ferrule.name = "result.1"},
    tensor<i32> {ferrule.name = "status"}
  ) {
    %eig.a.0, %eig.a.1 = stablehlo.composite "ferrule.eig" %a {composite_attributes = {vectors = true}, decomposition = @eig_64a40cdd} : (tensor<3x3xf32>) -> (tensor<3xcomplex<f32>>, tensor<3x3xcomplex<f32>>)
    %compare.a.0 = stablehlo.compare NE, %eig.a.0, %eig.a.0 : (tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>) -> tensor<3xi1>
    %not.a.0 = stablehlo.not %compare.a.0 : tensor<3xi1>
    %constant.true.i1 = stablehlo.constant dense<true> : tensor<i1>
    %reduce.a.0 = stablehlo.reduce(%not.a.0 init: %constant.true.i1) applies stablehlo.and across dimensions = [0] : (tensor<3xi1>, tensor<i1>) -> tensor<i1>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
    %select.a.0 = stablehlo.select %reduce.a.0, %constant.0.i32, %constant.1.i32 : tensor<i1>, tensor<i32>
    %real.a.0 = stablehlo.real %eig.a.0 : (tensor<3xcomplex<f32>>) -> tensor<3xf32>
    %imag.a.0 = stablehlo.imag %eig.a.0 : (tensor<3xcomplex<f32>>) -> tensor<3xf32>
    %constant.0.015625.3xf32 = stablehlo.constant dense<0.015625> : tensor<3xf32>
    %multiply_0_015625.a.0 = stablehlo.multiply %constant.0.015625.3xf32, %imag.a.0 : tensor<3xf32>
    %add.a.0 = stablehlo.add %real.a.0, %multiply_0_015625.a.0 : tensor<3xf32>
    %negate.a.0 = stablehlo.negate %add.a.0 : tensor<3xf32>
    %iota.a.0 = stablehlo.iota dim = 0 : tensor<3xi64>
    %sort.a.0, %sort.a.1 = "stablehlo.sort"(%negate.a.0, %iota.a.0) <{dimension = 0 : i64, is_stable = true}> ({
    ^bb0(%left.a.0: tensor<f32>, %right.a.0: tensor<f32>, %left.a.1: tensor<i64>, %right.a.1: tensor<i64>):
      %compare.a.1 = stablehlo.compare LT, %left.a.0, %right.a.0 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %compare.a.2 = stablehlo.compare NE, %right.a.0, %right.a.0 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %compare.a.3 = stablehlo.compare NE, %left.a.0, %left.a.0 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %compare.a.4 = stablehlo.compare GT, %compare.a.2, %compare.a.3 : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %or.a.0 = stablehlo.or %compare.a.1, %compare.a.4 : tensor<i1>
      stablehlo.return %or.a.0 : tensor<i1>
    }) : (tensor<3xf32>, tensor<3xi64>) -> (tensor<3xf32>, tensor<3xi64>)
    %gather.a.0 = "stablehlo.gather"(%eig.a.0, %sort.a.1) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1>}> : (tensor<3xcomplex<f32>>, tensor<3xi64>) -> tensor<3xcomplex<f32>>
    %transpose.a.0 = stablehlo.transpose %eig.a.1, dims = [1, 0] : (tensor<3x3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
    %gather.a.1 = "stablehlo.gather"(%transpose.a.0, %sort.a.1) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3>}> : (tensor<3x3xcomplex<f32>>, tensor<3xi64>) -> tensor<3x3xcomplex<f32>>
    %transpose.a.1 = stablehlo.transpose %gather.a.1, dims = [1, 0] : (tensor<3x3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
    %real.a.1 = stablehlo.real %transpose.a.1 : (tensor<3x3xcomplex<f32>>) -> tensor<3x3xf32>
    %multiply.a.0 = stablehlo.multiply %real.a.1, %real.a.1 : tensor<3x3xf32>
    %imag.a.1 = stablehlo.imag %transpose.a.1 : (tensor<3x3xcomplex<f32>>) -> tensor<3x3xf32>
    %multiply.a.1 = stablehlo.multiply %imag.a.1, %imag.a.1 : tensor<3x3xf32>
    %add.a.1 = stablehlo.add %multiply.a.0, %multiply.a.1 : tensor<3x3xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.a.1 = stablehlo.reduce(%add.a.1 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0] : (tensor<3x3xf32>, tensor<f32>) -> tensor<3xf32>
    %sqrt.a.0 = stablehlo.sqrt %reduce.a.1 : tensor<3xf32>
    %iota.0 = stablehlo.iota dim = 0 : tensor<3xi64>
    %constant.0xFF800000.f32 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %reduce.a.2 = stablehlo.reduce(%add.a.1 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [0] : (tensor<3x3xf32>, tensor<f32>) -> tensor<3xf32>
    %constant.0.0.3xf32 = stablehlo.constant dense<0.0> : tensor<3xf32>
    %maximum_0.a.0 = stablehlo.maximum %reduce.a.2, %constant.0.0.3xf32 : tensor<3xf32>
    %constant.0.97.3xf32 = stablehlo.constant dense<0.97> : tensor<3xf32>
    %multiply_0_97.a.0 = stablehlo.multiply %constant.0.97.3xf32, %maximum_0.a.0 : tensor<3xf32>
    %broadcast_in_dim.a.0 = stablehlo.broadcast_in_dim %multiply_0_97.a.0, dims = [1] : (tensor<3xf32>) -> tensor<1x3xf32>
    %reshape.a.0 = stablehlo.reshape %broadcast_in_dim.a.0 : (tensor<1x3xf32>) -> tensor<3xf32>
    %broadcast_in_dim.a.1 = stablehlo.broadcast_in_dim %reshape.a.0, dims = [1] : (tensor<3xf32>) -> tensor<3x3xf32>
    %compare.a.5 = stablehlo.compare GE, %add.a.1, %broadcast_in_dim.a.1 : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xi1>
    %broadcast_in_dim.0 = stablehlo.broadcast_in_dim %iota.0, dims = [0] : (tensor<3xi64>) -> tensor<3x3xi64>
    %constant.3.3x3xi64 = stablehlo.constant dense<3> : tensor<3x3xi64>
    %select.a.1 = stablehlo.select %compare.a.5, %broadcast_in_dim.0, %constant.3.3x3xi64 : tensor<3x3xi1>, tensor<3x3xi64>
    %constant.9223372036854775807.i64 = stablehlo.constant dense<9223372036854775807> : tensor<i64>
    %reduce.a.3 = stablehlo.reduce(%select.a.1 init: %constant.9223372036854775807.i64) applies stablehlo.minimum across dimensions = [0] : (tensor<3x3xi64>, tensor<i64>) -> tensor<3xi64>
    %constant.4611686018427387904.3xi64 = stablehlo.constant dense<4611686018427387904> : tensor<3xi64>
    %minimum_4611686018427387904.a.0 = stablehlo.minimum %reduce.a.3, %constant.4611686018427387904.3xi64 : tensor<3xi64>
    %broadcast_in_dim.a.2 = stablehlo.broadcast_in_dim %minimum_4611686018427387904.a.0, dims = [1] : (tensor<3xi64>) -> tensor<1x3xi64>
    %reshape.a.1 = stablehlo.reshape %broadcast_in_dim.a.2 : (tensor<1x3xi64>) -> tensor<3xi64>
    %broadcast_in_dim.a.3 = stablehlo.broadcast_in_dim %reshape.a.1, dims = [1] : (tensor<3xi64>) -> tensor<3x3xi64>
    %compare.a.6 = stablehlo.compare EQ, %broadcast_in_dim.0, %broadcast_in_dim.a.3 : (tensor<3x3xi64>, tensor<3x3xi64>) -> tensor<3x3xi1>
    %constant.0.0_0.0.3x3xcomplexf32 = stablehlo.constant dense<(0.0,0.0)> : tensor<3x3xcomplex<f32>>
    %select.a.2 = stablehlo.select %compare.a.6, %transpose.a.1, %constant.0.0_0.0.3x3xcomplexf32 : tensor<3x3xi1>, tensor<3x3xcomplex<f32>>
    %constant.0.0_0.0.complexf32 = stablehlo.constant dense<(0.0,0.0)> : tensor<complex<f32>>
    %reduce.a.4 = stablehlo.reduce(%select.a.2 init: %constant.0.0_0.0.complexf32) applies stablehlo.add across dimensions = [0] : (tensor<3x3xcomplex<f32>>, tensor<complex<f32>>) -> tensor<3xcomplex<f32>>
    %real.a.2 = stablehlo.real %reduce.a.4 : (tensor<3xcomplex<f32>>) -> tensor<3xf32>
    %imag.a.2 = stablehlo.imag %reduce.a.4 : (tensor<3xcomplex<f32>>) -> tensor<3xf32>
    %negate.a.1 = stablehlo.negate %imag.a.2 : tensor<3xf32>
    %complex.a.0 = stablehlo.complex %real.a.2, %negate.a.1 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xcomplex<f32>>
    %multiply.a.2 = stablehlo.multiply %real.a.2, %real.a.2 : tensor<3xf32>
    %multiply.a.3 = stablehlo.multiply %imag.a.2, %imag.a.2 : tensor<3xf32>
    %add.a.2 = stablehlo.add %multiply.a.2, %multiply.a.3 : tensor<3xf32>
    %sqrt.a.1 = stablehlo.sqrt %add.a.2 : tensor<3xf32>
    %convert.a.0 = stablehlo.convert %sqrt.a.1 : (tensor<3xf32>) -> tensor<3xcomplex<f32>>
    %constant.0.0_0.0.3xcomplexf32 = stablehlo.constant dense<(0.0,0.0)> : tensor<3xcomplex<f32>>
    %compare.a.7 = stablehlo.compare EQ, %convert.a.0, %constant.0.0_0.0.3xcomplexf32 : (tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>) -> tensor<3xi1>
    %constant.-1.0_0.0.3xcomplexf32 = stablehlo.constant dense<(-1.0,0.0)> : tensor<3xcomplex<f32>>
    %compare.a.8 = stablehlo.compare EQ, %convert.a.0, %constant.-1.0_0.0.3xcomplexf32 : (tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>) -> tensor<3xi1>
    %or.a.1 = stablehlo.or %compare.a.7, %compare.a.8 : tensor<3xi1>
    %constant.1.0_0.0.3xcomplexf32 = stablehlo.constant dense<(1.0,0.0)> : tensor<3xcomplex<f32>>
    %select.a.3 = stablehlo.select %or.a.1, %constant.1.0_0.0.3xcomplexf32, %convert.a.0 : tensor<3xi1>, tensor<3xcomplex<f32>>
    %divide.a.0 = stablehlo.divide %complex.a.0, %select.a.3 : tensor<3xcomplex<f32>>
    %negate.a.2 = stablehlo.negate %complex.a.0 : tensor<3xcomplex<f32>>
    %select.a.4 = stablehlo.select %compare.a.7, %constant.0.0_0.0.3xcomplexf32, %negate.a.2 : tensor<3xi1>, tensor<3xcomplex<f32>>
    %select.a.5 = stablehlo.select %or.a.1, %select.a.4, %divide.a.0 : tensor<3xi1>, tensor<3xcomplex<f32>>
    %convert.a.1 = stablehlo.convert %sqrt.a.0 : (tensor<3xf32>) -> tensor<3xcomplex<f32>>
    %compare.a.9 = stablehlo.compare EQ, %convert.a.1, %constant.0.0_0.0.3xcomplexf32 : (tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>) -> tensor<3xi1>
    %compare.a.10 = stablehlo.compare EQ, %convert.a.1, %constant.-1.0_0.0.3xcomplexf32 : (tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>) -> tensor<3xi1>
    %or.a.2 = stablehlo.or %compare.a.9, %compare.a.10 : tensor<3xi1>
    %select.a.6 = stablehlo.select %or.a.2, %constant.1.0_0.0.3xcomplexf32, %convert.a.1 : tensor<3xi1>, tensor<3xcomplex<f32>>
    %divide.a.1 = stablehlo.divide %select.a.5, %select.a.6 : tensor<3xcomplex<f32>>
    %negate.a.3 = stablehlo.negate %select.a.5 : tensor<3xcomplex<f32>>
    %select.a.7 = stablehlo.select %compare.a.9, %constant.0.0_0.0.3xcomplexf32, %negate.a.3 : tensor<3xi1>, tensor<3xcomplex<f32>>
    %select.a.8 = stablehlo.select %or.a.2, %select.a.7, %divide.a.1 : tensor<3xi1>, tensor<3xcomplex<f32>>
    %broadcast_in_dim.a.4 = stablehlo.broadcast_in_dim %select.a.8, dims = [1] : (tensor<3xcomplex<f32>>) -> tensor<1x3xcomplex<f32>>
    %reshape.a.2 = stablehlo.reshape %broadcast_in_dim.a.4 : (tensor<1x3xcomplex<f32>>) -> tensor<3xcomplex<f32>>
    %broadcast_in_dim.a.5 = stablehlo.broadcast_in_dim %reshape.a.2, dims = [1] : (tensor<3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
    %multiply.a.4 = stablehlo.multiply %transpose.a.1, %broadcast_in_dim.a.5 : tensor<3x3xcomplex<f32>>
    return %gather.a.0, %multiply.a.4, %select.a.0 : tensor<3xcomplex<f32>>, tensor<3x3xcomplex<f32>>, tensor<i32>
  }
}
