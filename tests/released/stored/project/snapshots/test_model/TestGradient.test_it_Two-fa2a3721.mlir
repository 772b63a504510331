module attributes {ferrule.checks = [
  {error = "CheckError", message = "the input is too large"}
]} {
  func.func private @softmax_e5a80673(%arg0: tensor<2x4xf32>) -> tensor<2x4xf32> {
    %constant.0xFF800000.f32 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %reduce.arg0.0 = stablehlo.reduce(%arg0 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [1] : (tensor<2x4xf32>, tensor<f32>) -> tensor<2xf32>
    %constant.0xFF800000.2xf32 = stablehlo.constant dense<0xFF800000> : tensor<2xf32>
    %compare.arg0.0 = stablehlo.compare EQ, %reduce.arg0.0, %constant.0xFF800000.2xf32 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
    %constant.0.0.2xf32 = stablehlo.constant dense<0.0> : tensor<2xf32>
    %select.arg0.0 = stablehlo.select %compare.arg0.0, %constant.0.0.2xf32, %reduce.arg0.0 : tensor<2xi1>, tensor<2xf32>
    %broadcast_in_dim.arg0.0 = stablehlo.broadcast_in_dim %select.arg0.0, dims = [0] : (tensor<2xf32>) -> tensor<2x4xf32>
    %subtract.arg0.0 = stablehlo.subtract %arg0, %broadcast_in_dim.arg0.0 : tensor<2x4xf32>
    %exponential.arg0.0 = stablehlo.exponential %subtract.arg0.0 : tensor<2x4xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.arg0.1 = stablehlo.reduce(%exponential.arg0.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<2x4xf32>, tensor<f32>) -> tensor<2xf32>
    %compare.arg0.1 = stablehlo.compare EQ, %reduce.arg0.1, %constant.0.0.2xf32 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
    %constant.1.0.2xf32 = stablehlo.constant dense<1.0> : tensor<2xf32>
    %select.arg0.1 = stablehlo.select %compare.arg0.1, %constant.1.0.2xf32, %reduce.arg0.1 : tensor<2xi1>, tensor<2xf32>
    %broadcast_in_dim.arg0.1 = stablehlo.broadcast_in_dim %select.arg0.1, dims = [0] : (tensor<2xf32>) -> tensor<2x4xf32>
    %divide.arg0.0 = stablehlo.divide %exponential.arg0.0, %broadcast_in_dim.arg0.1 : tensor<2x4xf32>
    return %divide.arg0.0 : tensor<2x4xf32>
  }
  func.func @main(
    %weights.layers.0.b: tensor<4xf32> {ferrule.name = "weights.layers.0.b"},
    %weights.layers.0.w: tensor<4x4xf32> {ferrule.name = "weights.layers.0.w"},
    %weights.layers.1.b: tensor<4xf32> {ferrule.name = "weights.layers.1.b"},
    %weights.layers.1.w: tensor<4x4xf32> {ferrule.name = "weights.layers.1.w"},
    %x: tensor<2x4xf32> {ferrule.name = "x"}
  ) -> (
    tensor<4xf32> {ferrule.name = "result.layers.0.b"},
    tensor<4x4xf32> {ferrule.name = "result.layers.0.w"},
    tensor<4xf32> {ferrule.name = "result.layers.1.b"},
    tensor<4x4xf32> {ferrule.name = "result.layers.1.w"},
    tensor<i32> {ferrule.name = "status"}
  ) {
    %abs.x.0 = stablehlo.abs %x : tensor<2x4xf32>
    %constant.100.0.2x4xf32 = stablehlo.constant dense<100.0> : tensor<2x4xf32>
    %compare.x.0 = stablehlo.compare LT, %abs.x.0, %constant.100.0.2x4xf32 : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xi1>
    %constant.true.i1 = stablehlo.constant dense<true> : tensor<i1>
    %reduce.x.0 = stablehlo.reduce(%compare.x.0 init: %constant.true.i1) applies stablehlo.and across dimensions = [0, 1] : (tensor<2x4xi1>, tensor<i1>) -> tensor<i1>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
    %select.x.0 = stablehlo.select %reduce.x.0, %constant.0.i32, %constant.1.i32 : tensor<i1>, tensor<i32>
    %dot_general.weights.layers.0.w.0 = stablehlo.dot_general %x, %weights.layers.0.w, contracting_dims = [1] x [0] : (tensor<2x4xf32>, tensor<4x4xf32>) -> tensor<2x4xf32>
    %broadcast_in_dim.weights.layers.0.b.0 = stablehlo.broadcast_in_dim %weights.layers.0.b, dims = [1] : (tensor<4xf32>) -> tensor<2x4xf32>
    %add.weights.layers.0.b.0 = stablehlo.add %dot_general.weights.layers.0.w.0, %broadcast_in_dim.weights.layers.0.b.0 : tensor<2x4xf32>
    %tanh.weights.layers.0.b.0 = stablehlo.tanh %add.weights.layers.0.b.0 : tensor<2x4xf32>
    %multiply.weights.layers.0.b.0 = stablehlo.multiply %tanh.weights.layers.0.b.0, %tanh.weights.layers.0.b.0 : tensor<2x4xf32>
    %constant.1.0.2x4xf32 = stablehlo.constant dense<1.0> : tensor<2x4xf32>
    %subtract_1.weights.layers.0.b.0 = stablehlo.subtract %constant.1.0.2x4xf32, %multiply.weights.layers.0.b.0 : tensor<2x4xf32>
    %dot_general.weights.layers.1.w.0 = stablehlo.dot_general %tanh.weights.layers.0.b.0, %weights.layers.1.w, contracting_dims = [1] x [0] : (tensor<2x4xf32>, tensor<4x4xf32>) -> tensor<2x4xf32>
    %broadcast_in_dim.weights.layers.1.b.0 = stablehlo.broadcast_in_dim %weights.layers.1.b, dims = [1] : (tensor<4xf32>) -> tensor<2x4xf32>
    %add.weights.layers.1.b.0 = stablehlo.add %dot_general.weights.layers.1.w.0, %broadcast_in_dim.weights.layers.1.b.0 : tensor<2x4xf32>
    %tanh.weights.layers.1.b.0 = stablehlo.tanh %add.weights.layers.1.b.0 : tensor<2x4xf32>
    %multiply.weights.layers.1.b.0 = stablehlo.multiply %tanh.weights.layers.1.b.0, %tanh.weights.layers.1.b.0 : tensor<2x4xf32>
    %subtract_1.weights.layers.1.b.0 = stablehlo.subtract %constant.1.0.2x4xf32, %multiply.weights.layers.1.b.0 : tensor<2x4xf32>
    %softmax.weights.layers.1.b.0 = stablehlo.composite "ferrule.softmax" %tanh.weights.layers.1.b.0 {decomposition = @softmax_e5a80673} : (tensor<2x4xf32>) -> tensor<2x4xf32>
    %slice.weights.layers.1.b.0 = stablehlo.slice %softmax.weights.layers.1.b.0 [0:2, 0:1] : (tensor<2x4xf32>) -> tensor<2x1xf32>
    %reshape.weights.layers.1.b.0 = stablehlo.reshape %slice.weights.layers.1.b.0 : (tensor<2x1xf32>) -> tensor<2xf32>
    %constant.1.442695.2xf32 = stablehlo.constant dense<1.442695> : tensor<2xf32>
    %divide_1_442695.weights.layers.1.b.0 = stablehlo.divide %constant.1.442695.2xf32, %reshape.weights.layers.1.b.0 : tensor<2xf32>
    %constant.-0.5.2xf32 = stablehlo.constant dense<-0.5> : tensor<2xf32>
    %multiply_-0_5.weights.layers.1.b.0 = stablehlo.multiply %constant.-0.5.2xf32, %divide_1_442695.weights.layers.1.b.0 : tensor<2xf32>
    %reshape.weights.layers.1.b.1 = stablehlo.reshape %multiply_-0_5.weights.layers.1.b.0 : (tensor<2xf32>) -> tensor<2x1xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %pad.weights.layers.1.b.0 = stablehlo.pad %reshape.weights.layers.1.b.1, %constant.0.0.f32, low = [0, 0], high = [0, 3], interior = [0, 0] : (tensor<2x1xf32>, tensor<f32>) -> tensor<2x4xf32>
    %constant.0.0.2x4xf32 = stablehlo.constant dense<0.0> : tensor<2x4xf32>
    %compare.weights.layers.1.b.0 = stablehlo.compare EQ, %pad.weights.layers.1.b.0, %constant.0.0.2x4xf32 : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xi1>
    %compare.weights.layers.1.b.1 = stablehlo.compare EQ, %softmax.weights.layers.1.b.0, %constant.0.0.2x4xf32 : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xi1>
    %or.weights.layers.1.b.0 = stablehlo.or %compare.weights.layers.1.b.0, %compare.weights.layers.1.b.1 : tensor<2x4xi1>
    %multiply.weights.layers.1.b.1 = stablehlo.multiply %pad.weights.layers.1.b.0, %softmax.weights.layers.1.b.0 : tensor<2x4xf32>
    %select.weights.layers.1.b.0 = stablehlo.select %or.weights.layers.1.b.0, %constant.0.0.2x4xf32, %multiply.weights.layers.1.b.1 : tensor<2x4xi1>, tensor<2x4xf32>
    %negate.weights.layers.1.b.0 = stablehlo.negate %select.weights.layers.1.b.0 : tensor<2x4xf32>
    %reduce.weights.layers.1.b.0 = stablehlo.reduce(%negate.weights.layers.1.b.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<2x4xf32>, tensor<f32>) -> tensor<2xf32>
    %broadcast_in_dim.weights.layers.1.b.1 = stablehlo.broadcast_in_dim %reduce.weights.layers.1.b.0, dims = [0] : (tensor<2xf32>) -> tensor<2x4xf32>
    %constant.0.0.2xf32 = stablehlo.constant dense<0.0> : tensor<2xf32>
    %compare.weights.layers.1.b.2 = stablehlo.compare EQ, %reduce.weights.layers.1.b.0, %constant.0.0.2xf32 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
    %broadcast_in_dim.weights.layers.1.b.2 = stablehlo.broadcast_in_dim %compare.weights.layers.1.b.2, dims = [0] : (tensor<2xi1>) -> tensor<2x4xi1>
    %or.weights.layers.1.b.1 = stablehlo.or %broadcast_in_dim.weights.layers.1.b.2, %compare.weights.layers.1.b.1 : tensor<2x4xi1>
    %multiply.weights.layers.1.b.2 = stablehlo.multiply %broadcast_in_dim.weights.layers.1.b.1, %softmax.weights.layers.1.b.0 : tensor<2x4xf32>
    %select.weights.layers.1.b.1 = stablehlo.select %or.weights.layers.1.b.1, %constant.0.0.2x4xf32, %multiply.weights.layers.1.b.2 : tensor<2x4xi1>, tensor<2x4xf32>
    %add.weights.layers.1.b.1 = stablehlo.add %select.weights.layers.1.b.0, %select.weights.layers.1.b.1 : tensor<2x4xf32>
    %compare.weights.layers.1.b.3 = stablehlo.compare EQ, %add.weights.layers.1.b.1, %constant.0.0.2x4xf32 : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xi1>
    %compare.weights.layers.1.b.4 = stablehlo.compare EQ, %subtract_1.weights.layers.1.b.0, %constant.0.0.2x4xf32 : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xi1>
    %or.weights.layers.1.b.2 = stablehlo.or %compare.weights.layers.1.b.3, %compare.weights.layers.1.b.4 : tensor<2x4xi1>
    %multiply.weights.layers.1.b.3 = stablehlo.multiply %add.weights.layers.1.b.1, %subtract_1.weights.layers.1.b.0 : tensor<2x4xf32>
    %select.weights.layers.1.b.2 = stablehlo.select %or.weights.layers.1.b.2, %constant.0.0.2x4xf32, %multiply.weights.layers.1.b.3 : tensor<2x4xi1>, tensor<2x4xf32>
    %reduce.weights.layers.1.b.1 = stablehlo.reduce(%select.weights.layers.1.b.2 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0] : (tensor<2x4xf32>, tensor<f32>) -> tensor<4xf32>
    %dot_general.weights.layers.1.b.0 = stablehlo.dot_general %tanh.weights.layers.0.b.0, %select.weights.layers.1.b.2, contracting_dims = [0] x [0] : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<4x4xf32>
    %dot_general.weights.layers.1.w.1 = stablehlo.dot_general %select.weights.layers.1.b.2, %weights.layers.1.w, contracting_dims = [1] x [1] : (tensor<2x4xf32>, tensor<4x4xf32>) -> tensor<2x4xf32>
    %compare.weights.layers.1.w.0 = stablehlo.compare EQ, %dot_general.weights.layers.1.w.1, %constant.0.0.2x4xf32 : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xi1>
    %compare.weights.layers.0.b.0 = stablehlo.compare EQ, %subtract_1.weights.layers.0.b.0, %constant.0.0.2x4xf32 : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xi1>
    %or.weights.layers.1.w.0 = stablehlo.or %compare.weights.layers.1.w.0, %compare.weights.layers.0.b.0 : tensor<2x4xi1>
    %multiply.weights.layers.1.w.0 = stablehlo.multiply %dot_general.weights.layers.1.w.1, %subtract_1.weights.layers.0.b.0 : tensor<2x4xf32>
    %select.weights.layers.1.w.0 = stablehlo.select %or.weights.layers.1.w.0, %constant.0.0.2x4xf32, %multiply.weights.layers.1.w.0 : tensor<2x4xi1>, tensor<2x4xf32>
    %reduce.weights.layers.1.w.0 = stablehlo.reduce(%select.weights.layers.1.w.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0] : (tensor<2x4xf32>, tensor<f32>) -> tensor<4xf32>
    %dot_general.x.0 = stablehlo.dot_general %x, %select.weights.layers.1.w.0, contracting_dims = [0] x [0] : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<4x4xf32>
    return %reduce.weights.layers.1.w.0, %dot_general.x.0, %reduce.weights.layers.1.b.1, %dot_general.weights.layers.1.b.0, %select.x.0 : tensor<4xf32>, tensor<4x4xf32>, tensor<4xf32>, tensor<4x4xf32>, tensor<i32>
  }
}
