module attributes {ferrule.version = 1, ferrule.dims = {"n" = {min = 1}}} {
  func.func private @floor_divide_994556fe(%arg0: tensor<i64>, %arg1: tensor<i64>) -> tensor<i64> {
    %remainder.arg1.0 = stablehlo.remainder %arg0, %arg1 : tensor<i64>
    %divide.arg1.0 = stablehlo.divide %arg0, %arg1 : tensor<i64>
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %compare.arg1.0 = stablehlo.compare LT, %remainder.arg1.0, %constant.0.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %compare.arg1.1 = stablehlo.compare LT, %arg1, %constant.0.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %compare.arg1.2 = stablehlo.compare NE, %compare.arg1.0, %compare.arg1.1 : (tensor<i1>, tensor<i1>) -> tensor<i1>
    %compare.arg1.3 = stablehlo.compare NE, %remainder.arg1.0, %constant.0.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %and.arg1.0 = stablehlo.and %compare.arg1.2, %compare.arg1.3 : tensor<i1>
    %convert.arg1.0 = stablehlo.convert %and.arg1.0 : (tensor<i1>) -> tensor<i64>
    %subtract.arg1.0 = stablehlo.subtract %divide.arg1.0, %convert.arg1.0 : tensor<i64>
    return %subtract.arg1.0 : tensor<i64>
  }
  func.func private @scale_fdbb815f(%size0: tensor<i64>, %arg0: tensor<?xf32>, %arg1: tensor<?xf32>) -> tensor<?xf32> {
    %multiply.size0.0 = stablehlo.multiply %size0, %size0 : tensor<i64>
    %reshape.size0.0 = stablehlo.reshape %multiply.size0.0 : (tensor<i64>) -> tensor<1xi64>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %dynamic_broadcast_in_dim.0 = stablehlo.dynamic_broadcast_in_dim %constant.0.0.f32, %reshape.size0.0, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<f32>, tensor<1xi64>) -> tensor<?xf32>
    %compare.arg0.0 = stablehlo.compare EQ, %arg0, %dynamic_broadcast_in_dim.0 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xi1>
    %multiply.size0.1 = stablehlo.multiply %size0, %size0 : tensor<i64>
    %reshape.size0.1 = stablehlo.reshape %multiply.size0.1 : (tensor<i64>) -> tensor<1xi64>
    %dynamic_broadcast_in_dim.1 = stablehlo.dynamic_broadcast_in_dim %constant.0.0.f32, %reshape.size0.1, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<f32>, tensor<1xi64>) -> tensor<?xf32>
    %compare.arg1.0 = stablehlo.compare EQ, %arg1, %dynamic_broadcast_in_dim.1 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xi1>
    %or.arg1.0 = stablehlo.or %compare.arg0.0, %compare.arg1.0 : tensor<?xi1>
    %multiply.arg1.0 = stablehlo.multiply %arg0, %arg1 : tensor<?xf32>
    %multiply.size0.2 = stablehlo.multiply %size0, %size0 : tensor<i64>
    %reshape.size0.2 = stablehlo.reshape %multiply.size0.2 : (tensor<i64>) -> tensor<1xi64>
    %dynamic_broadcast_in_dim.2 = stablehlo.dynamic_broadcast_in_dim %constant.0.0.f32, %reshape.size0.2, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<f32>, tensor<1xi64>) -> tensor<?xf32>
    %select.arg1.0 = stablehlo.select %or.arg1.0, %dynamic_broadcast_in_dim.2, %multiply.arg1.0 : tensor<?xi1>, tensor<?xf32>
    return %select.arg1.0 : tensor<?xf32>
  }
  func.func @main(
    %a0: tensor<?x?xf32> {ferrule.name = "a0", ferrule.shape = ["n", "n"]},
    %a1: tensor<?x?xf32> {ferrule.name = "a1", ferrule.shape = ["n", "n"]}
  ) -> (
    tensor<?x?xf32> {ferrule.name = "result.0", ferrule.shape = ["n", "n"]}
  ) {
    %get_dimension_size.a0.0 = stablehlo.get_dimension_size %a0, dim = 0 : (tensor<?x?xf32>) -> tensor<i32>
    %convert.a0.0 = stablehlo.convert %get_dimension_size.a0.0 : (tensor<i32>) -> tensor<i64>
    %multiply.a0.0 = stablehlo.multiply %convert.a0.0, %convert.a0.0 : tensor<i64>
    %reshape.a0.0 = stablehlo.reshape %multiply.a0.0 : (tensor<i64>) -> tensor<1xi64>
    %dynamic_reshape.a0.0 = stablehlo.dynamic_reshape %a0, %reshape.a0.0 : (tensor<?x?xf32>, tensor<1xi64>) -> tensor<?xf32>
    %constant.0xFF800000.f32 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %reduce.a0.0 = stablehlo.reduce(%dynamic_reshape.a0.0 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [0] : (tensor<?xf32>, tensor<f32>) -> tensor<f32>
    %constant.9.0.f32 = stablehlo.constant dense<9.0> : tensor<f32>
    %compare.a0.0 = stablehlo.compare GT, %reduce.a0.0, %constant.9.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %convert.a0.1 = stablehlo.convert %compare.a0.0 : (tensor<i1>) -> tensor<i32>
    %case.a0.0, %case.a0.1 = "stablehlo.case"(%convert.a0.1) ({
      %multiply.a0.1 = stablehlo.multiply %convert.a0.0, %convert.a0.0 : tensor<i64>
      %reshape.a0.1 = stablehlo.reshape %multiply.a0.1 : (tensor<i64>) -> tensor<1xi64>
      %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
      %dynamic_broadcast_in_dim.a0.0 = stablehlo.dynamic_broadcast_in_dim %constant.0.0.f32, %reshape.a0.1, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<f32>, tensor<1xi64>) -> tensor<?xf32>
      %multiply.a0.2 = stablehlo.multiply %convert.a0.0, %convert.a0.0 : tensor<i64>
      %reshape.a0.2 = stablehlo.reshape %multiply.a0.2 : (tensor<i64>) -> tensor<1xi64>
      %constant.false.i1 = stablehlo.constant dense<false> : tensor<i1>
      %dynamic_broadcast_in_dim.a0.1 = stablehlo.dynamic_broadcast_in_dim %constant.false.i1, %reshape.a0.2, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<i1>, tensor<1xi64>) -> tensor<?xi1>
      stablehlo.return %dynamic_broadcast_in_dim.a0.0, %dynamic_broadcast_in_dim.a0.1 : tensor<?xf32>, tensor<?xi1>
    }, {
      %multiply.a0.3 = stablehlo.multiply %convert.a0.0, %convert.a0.0 : tensor<i64>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.a0.0 = stablehlo.add %multiply.a0.3, %constant.1.i64 : tensor<i64>
      %constant.2.i64 = stablehlo.constant dense<2> : tensor<i64>
      %floor_divide.a0.0 = stablehlo.composite "ferrule.floor_divide" %add_1.a0.0, %constant.2.i64 {decomposition = @floor_divide_994556fe} : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %reshape.a0.3 = stablehlo.reshape %floor_divide.a0.0 : (tensor<i64>) -> tensor<1xi64>
      %constant.1.0.f32 = stablehlo.constant dense<1.0> : tensor<f32>
      %dynamic_broadcast_in_dim.a0.2 = stablehlo.dynamic_broadcast_in_dim %constant.1.0.f32, %reshape.a0.3, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<f32>, tensor<1xi64>) -> tensor<?xf32>
      %multiply.a0.4 = stablehlo.multiply %convert.a0.0, %convert.a0.0 : tensor<i64>
      %add_1.a0.1 = stablehlo.add %multiply.a0.4, %constant.1.i64 : tensor<i64>
      %floor_divide.a0.1 = stablehlo.composite "ferrule.floor_divide" %add_1.a0.1, %constant.2.i64 {decomposition = @floor_divide_994556fe} : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %reshape.a0.4 = stablehlo.reshape %floor_divide.a0.1 : (tensor<i64>) -> tensor<1xi64>
      %constant.true.i1 = stablehlo.constant dense<true> : tensor<i1>
      %dynamic_broadcast_in_dim.a0.3 = stablehlo.dynamic_broadcast_in_dim %constant.true.i1, %reshape.a0.4, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<i1>, tensor<1xi64>) -> tensor<?xi1>
      %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
      %reshape.a0.5 = stablehlo.reshape %constant.0.i64 : (tensor<i64>) -> tensor<1xi64>
      %multiply.a0.5 = stablehlo.multiply %convert.a0.0, %convert.a0.0 : tensor<i64>
      %multiply.a0.6 = stablehlo.multiply %convert.a0.0, %convert.a0.0 : tensor<i64>
      %add_1.a0.2 = stablehlo.add %multiply.a0.6, %constant.1.i64 : tensor<i64>
      %floor_divide.a0.2 = stablehlo.composite "ferrule.floor_divide" %add_1.a0.2, %constant.2.i64 {decomposition = @floor_divide_994556fe} : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %constant.-2.i64 = stablehlo.constant dense<-2> : tensor<i64>
      %multiply_-2.a0.0 = stablehlo.multiply %floor_divide.a0.2, %constant.-2.i64 : tensor<i64>
      %add.a0.0 = stablehlo.add %multiply.a0.5, %multiply_-2.a0.0 : tensor<i64>
      %add_1.a0.3 = stablehlo.add %add.a0.0, %constant.1.i64 : tensor<i64>
      %reshape.a0.6 = stablehlo.reshape %add_1.a0.3 : (tensor<i64>) -> tensor<1xi64>
      %reshape.a0.7 = stablehlo.reshape %constant.1.i64 : (tensor<i64>) -> tensor<1xi64>
      %constant.false.i1 = stablehlo.constant dense<false> : tensor<i1>
      %dynamic_pad.a0.0 = stablehlo.dynamic_pad %dynamic_broadcast_in_dim.a0.3, %constant.false.i1, %reshape.a0.5, %reshape.a0.6, %reshape.a0.7 : (tensor<?xi1>, tensor<i1>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xi1>
      %reshape.a0.8 = stablehlo.reshape %constant.0.i64 : (tensor<i64>) -> tensor<1xi64>
      %multiply.a0.7 = stablehlo.multiply %convert.a0.0, %convert.a0.0 : tensor<i64>
      %multiply.a0.8 = stablehlo.multiply %convert.a0.0, %convert.a0.0 : tensor<i64>
      %add_1.a0.4 = stablehlo.add %multiply.a0.8, %constant.1.i64 : tensor<i64>
      %floor_divide.a0.3 = stablehlo.composite "ferrule.floor_divide" %add_1.a0.4, %constant.2.i64 {decomposition = @floor_divide_994556fe} : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %multiply_-2.a0.1 = stablehlo.multiply %floor_divide.a0.3, %constant.-2.i64 : tensor<i64>
      %add.a0.1 = stablehlo.add %multiply.a0.7, %multiply_-2.a0.1 : tensor<i64>
      %add_1.a0.5 = stablehlo.add %add.a0.1, %constant.1.i64 : tensor<i64>
      %reshape.a0.9 = stablehlo.reshape %add_1.a0.5 : (tensor<i64>) -> tensor<1xi64>
      %reshape.a0.10 = stablehlo.reshape %constant.1.i64 : (tensor<i64>) -> tensor<1xi64>
      %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
      %dynamic_pad.a0.1 = stablehlo.dynamic_pad %dynamic_broadcast_in_dim.a0.2, %constant.0.0.f32, %reshape.a0.8, %reshape.a0.9, %reshape.a0.10 : (tensor<?xf32>, tensor<f32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xf32>
      %select.a0.0 = stablehlo.select %dynamic_pad.a0.0, %dynamic_pad.a0.1, %dynamic_reshape.a0.0 : tensor<?xi1>, tensor<?xf32>
      stablehlo.return %select.a0.0, %dynamic_pad.a0.0 : tensor<?xf32>, tensor<?xi1>
    }) : (tensor<i32>) -> (tensor<?xf32>, tensor<?xi1>)
    %multiply.a0.9 = stablehlo.multiply %convert.a0.0, %convert.a0.0 : tensor<i64>
    %reshape.a0.11 = stablehlo.reshape %multiply.a0.9 : (tensor<i64>) -> tensor<1xi64>
    %dynamic_broadcast_in_dim.a0.4 = stablehlo.dynamic_broadcast_in_dim %constant.9.0.f32, %reshape.a0.11, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<f32>, tensor<1xi64>) -> tensor<?xf32>
    %compare.a0.1 = stablehlo.compare GT, %case.a0.0, %dynamic_broadcast_in_dim.a0.4 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xi1>
    %convert.a0.2 = stablehlo.convert %compare.a0.1 : (tensor<?xi1>) -> tensor<?xf32>
    %multiply.a0.10 = stablehlo.multiply %convert.a0.0, %convert.a0.0 : tensor<i64>
    %reshape.a0.12 = stablehlo.reshape %multiply.a0.10 : (tensor<i64>) -> tensor<1xi64>
    %dynamic_reshape.a1.0 = stablehlo.dynamic_reshape %a1, %reshape.a0.12 : (tensor<?x?xf32>, tensor<1xi64>) -> tensor<?xf32>
    %reduce.a1.0 = stablehlo.reduce(%dynamic_reshape.a1.0 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [0] : (tensor<?xf32>, tensor<f32>) -> tensor<f32>
    %compare.a1.0 = stablehlo.compare GT, %reduce.a1.0, %constant.9.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %convert.a1.0 = stablehlo.convert %compare.a1.0 : (tensor<i1>) -> tensor<i32>
    %case.a1.0 = "stablehlo.case"(%convert.a1.0) ({
      %multiply.a0.11 = stablehlo.multiply %convert.a0.0, %convert.a0.0 : tensor<i64>
      %reshape.a0.13 = stablehlo.reshape %multiply.a0.11 : (tensor<i64>) -> tensor<1xi64>
      %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
      %dynamic_broadcast_in_dim.a1.0 = stablehlo.dynamic_broadcast_in_dim %constant.0.0.f32, %reshape.a0.13, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<f32>, tensor<1xi64>) -> tensor<?xf32>
      stablehlo.return %dynamic_broadcast_in_dim.a1.0 : tensor<?xf32>
    }, {
      %multiply.a0.12 = stablehlo.multiply %convert.a0.0, %convert.a0.0 : tensor<i64>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.a0.6 = stablehlo.add %multiply.a0.12, %constant.1.i64 : tensor<i64>
      %constant.2.i64 = stablehlo.constant dense<2> : tensor<i64>
      %floor_divide.a0.4 = stablehlo.composite "ferrule.floor_divide" %add_1.a0.6, %constant.2.i64 {decomposition = @floor_divide_994556fe} : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %reshape.a0.14 = stablehlo.reshape %floor_divide.a0.4 : (tensor<i64>) -> tensor<1xi64>
      %constant.1.0.f32 = stablehlo.constant dense<1.0> : tensor<f32>
      %dynamic_broadcast_in_dim.a1.1 = stablehlo.dynamic_broadcast_in_dim %constant.1.0.f32, %reshape.a0.14, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<f32>, tensor<1xi64>) -> tensor<?xf32>
      %multiply.a0.13 = stablehlo.multiply %convert.a0.0, %convert.a0.0 : tensor<i64>
      %add_1.a0.7 = stablehlo.add %multiply.a0.13, %constant.1.i64 : tensor<i64>
      %floor_divide.a0.5 = stablehlo.composite "ferrule.floor_divide" %add_1.a0.7, %constant.2.i64 {decomposition = @floor_divide_994556fe} : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %reshape.a0.15 = stablehlo.reshape %floor_divide.a0.5 : (tensor<i64>) -> tensor<1xi64>
      %constant.true.i1 = stablehlo.constant dense<true> : tensor<i1>
      %dynamic_broadcast_in_dim.a1.2 = stablehlo.dynamic_broadcast_in_dim %constant.true.i1, %reshape.a0.15, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<i1>, tensor<1xi64>) -> tensor<?xi1>
      %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
      %reshape.a1.0 = stablehlo.reshape %constant.0.i64 : (tensor<i64>) -> tensor<1xi64>
      %multiply.a0.14 = stablehlo.multiply %convert.a0.0, %convert.a0.0 : tensor<i64>
      %multiply.a0.15 = stablehlo.multiply %convert.a0.0, %convert.a0.0 : tensor<i64>
      %add_1.a0.8 = stablehlo.add %multiply.a0.15, %constant.1.i64 : tensor<i64>
      %floor_divide.a0.6 = stablehlo.composite "ferrule.floor_divide" %add_1.a0.8, %constant.2.i64 {decomposition = @floor_divide_994556fe} : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %constant.-2.i64 = stablehlo.constant dense<-2> : tensor<i64>
      %multiply_-2.a0.2 = stablehlo.multiply %floor_divide.a0.6, %constant.-2.i64 : tensor<i64>
      %add.a0.2 = stablehlo.add %multiply.a0.14, %multiply_-2.a0.2 : tensor<i64>
      %add_1.a0.9 = stablehlo.add %add.a0.2, %constant.1.i64 : tensor<i64>
      %reshape.a0.16 = stablehlo.reshape %add_1.a0.9 : (tensor<i64>) -> tensor<1xi64>
      %reshape.a1.1 = stablehlo.reshape %constant.1.i64 : (tensor<i64>) -> tensor<1xi64>
      %constant.false.i1 = stablehlo.constant dense<false> : tensor<i1>
      %dynamic_pad.a1.0 = stablehlo.dynamic_pad %dynamic_broadcast_in_dim.a1.2, %constant.false.i1, %reshape.a1.0, %reshape.a0.16, %reshape.a1.1 : (tensor<?xi1>, tensor<i1>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xi1>
      %reshape.a1.2 = stablehlo.reshape %constant.0.i64 : (tensor<i64>) -> tensor<1xi64>
      %multiply.a0.16 = stablehlo.multiply %convert.a0.0, %convert.a0.0 : tensor<i64>
      %multiply.a0.17 = stablehlo.multiply %convert.a0.0, %convert.a0.0 : tensor<i64>
      %add_1.a0.10 = stablehlo.add %multiply.a0.17, %constant.1.i64 : tensor<i64>
      %floor_divide.a0.7 = stablehlo.composite "ferrule.floor_divide" %add_1.a0.10, %constant.2.i64 {decomposition = @floor_divide_994556fe} : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %multiply_-2.a0.3 = stablehlo.multiply %floor_divide.a0.7, %constant.-2.i64 : tensor<i64>
      %add.a0.3 = stablehlo.add %multiply.a0.16, %multiply_-2.a0.3 : tensor<i64>
      %add_1.a0.11 = stablehlo.add %add.a0.3, %constant.1.i64 : tensor<i64>
      %reshape.a0.17 = stablehlo.reshape %add_1.a0.11 : (tensor<i64>) -> tensor<1xi64>
      %reshape.a1.3 = stablehlo.reshape %constant.1.i64 : (tensor<i64>) -> tensor<1xi64>
      %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
      %dynamic_pad.a1.1 = stablehlo.dynamic_pad %dynamic_broadcast_in_dim.a1.1, %constant.0.0.f32, %reshape.a1.2, %reshape.a0.17, %reshape.a1.3 : (tensor<?xf32>, tensor<f32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xf32>
      %select.a1.0 = stablehlo.select %dynamic_pad.a1.0, %dynamic_pad.a1.1, %dynamic_reshape.a1.0 : tensor<?xi1>, tensor<?xf32>
      stablehlo.return %select.a1.0 : tensor<?xf32>
    }) : (tensor<i32>) -> (tensor<?xf32>)
    %compare.a0.2 = stablehlo.compare GT, %case.a1.0, %dynamic_broadcast_in_dim.a0.4 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xi1>
    %convert.a0.3 = stablehlo.convert %compare.a0.2 : (tensor<?xi1>) -> tensor<?xf32>
    %multiply.a1.0 = stablehlo.multiply %case.a1.0, %convert.a0.3 : tensor<?xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.a1.1 = stablehlo.reduce(%multiply.a1.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0] : (tensor<?xf32>, tensor<f32>) -> tensor<f32>
    %multiply.a0.18 = stablehlo.multiply %convert.a0.0, %convert.a0.0 : tensor<i64>
    %reshape.a0.18 = stablehlo.reshape %multiply.a0.18 : (tensor<i64>) -> tensor<1xi64>
    %dynamic_broadcast_in_dim.a1.3 = stablehlo.dynamic_broadcast_in_dim %reduce.a1.1, %reshape.a0.18, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<f32>, tensor<1xi64>) -> tensor<?xf32>
    %subtract.a1.0 = stablehlo.subtract %multiply.a1.0, %dynamic_broadcast_in_dim.a1.3 : tensor<?xf32>
    %multiply.a0.19 = stablehlo.multiply %convert.a0.0, %convert.a0.0 : tensor<i64>
    %reshape.a0.19 = stablehlo.reshape %multiply.a0.19 : (tensor<i64>) -> tensor<1xi64>
    %constant.2.0.f32 = stablehlo.constant dense<2.0> : tensor<f32>
    %dynamic_broadcast_in_dim.a0.5 = stablehlo.dynamic_broadcast_in_dim %constant.2.0.f32, %reshape.a0.19, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<f32>, tensor<1xi64>) -> tensor<?xf32>
    %multiply.a0.20 = stablehlo.multiply %subtract.a1.0, %dynamic_broadcast_in_dim.a0.5 : tensor<?xf32>
    %multiply.a0.21 = stablehlo.multiply %multiply.a0.20, %dynamic_broadcast_in_dim.a0.5 : tensor<?xf32>
    %negate.a0.0 = stablehlo.negate %multiply.a0.21 : tensor<?xf32>
    %reduce.a0.1 = stablehlo.reduce(%negate.a0.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0] : (tensor<?xf32>, tensor<f32>) -> tensor<f32>
    %multiply.a0.22 = stablehlo.multiply %convert.a0.0, %convert.a0.0 : tensor<i64>
    %reshape.a0.20 = stablehlo.reshape %multiply.a0.22 : (tensor<i64>) -> tensor<1xi64>
    %dynamic_broadcast_in_dim.a0.6 = stablehlo.dynamic_broadcast_in_dim %reduce.a0.1, %reshape.a0.20, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<f32>, tensor<1xi64>) -> tensor<?xf32>
    %add.a0.4 = stablehlo.add %multiply.a0.21, %dynamic_broadcast_in_dim.a0.6 : tensor<?xf32>
    %scale.a0.0 = func.call @scale_fdbb815f(%convert.a0.0, %add.a0.4, %convert.a0.2) {ferrule.composite = "ferrule.scale", ferrule.sizes = 1} : (tensor<i64>, tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %case.a0.2 = "stablehlo.case"(%convert.a0.1) ({
      %multiply.a0.23 = stablehlo.multiply %convert.a0.0, %convert.a0.0 : tensor<i64>
      %reshape.a0.21 = stablehlo.reshape %multiply.a0.23 : (tensor<i64>) -> tensor<1xi64>
      %dynamic_broadcast_in_dim.a0.7 = stablehlo.dynamic_broadcast_in_dim %constant.0.0.f32, %reshape.a0.21, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<f32>, tensor<1xi64>) -> tensor<?xf32>
      stablehlo.return %dynamic_broadcast_in_dim.a0.7 : tensor<?xf32>
    }, {
      %multiply.a0.24 = stablehlo.multiply %convert.a0.0, %convert.a0.0 : tensor<i64>
      %reshape.a0.22 = stablehlo.reshape %multiply.a0.24 : (tensor<i64>) -> tensor<1xi64>
      %dynamic_broadcast_in_dim.a0.8 = stablehlo.dynamic_broadcast_in_dim %constant.0.0.f32, %reshape.a0.22, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<f32>, tensor<1xi64>) -> tensor<?xf32>
      %select.a0.1 = stablehlo.select %case.a0.1, %dynamic_broadcast_in_dim.a0.8, %scale.a0.0 : tensor<?xi1>, tensor<?xf32>
      stablehlo.return %select.a0.1 : tensor<?xf32>
    }) : (tensor<i32>) -> (tensor<?xf32>)
    %reshape.a0.23 = stablehlo.reshape %convert.a0.0 : (tensor<i64>) -> tensor<1xi64>
    %reshape.a0.24 = stablehlo.reshape %convert.a0.0 : (tensor<i64>) -> tensor<1xi64>
    %concatenate.a0.0 = stablehlo.concatenate %reshape.a0.23, %reshape.a0.24, dim = 0 : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
    %dynamic_reshape.a0.1 = stablehlo.dynamic_reshape %case.a0.2, %concatenate.a0.0 : (tensor<?xf32>, tensor<2xi64>) -> tensor<?x?xf32>
    return %dynamic_reshape.a0.1 : tensor<?x?xf32>
  }
}
