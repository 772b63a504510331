module attributes {ferrule.version = 1, ferrule.checks = [
  {error = "CheckError", message = "iterate: until is still false after max_steps=100000 steps"}
]} {
  func.func @main(
    %rates: tensor<4xf64> {ferrule.name = "rates"}
  ) -> (
    tensor<15x2xf64> {ferrule.name = "result"},
    tensor<i32> {ferrule.name = "status"}
  ) {
    %slice.rates.501_0 = stablehlo.slice %rates [0:1] : (tensor<4xf64>) -> tensor<1xf64>
    %reshape.rates.9e9_0 = stablehlo.reshape %slice.rates.501_0 : (tensor<1xf64>) -> tensor<f64>
    %slice.rates.fe6_0 = stablehlo.slice %rates [1:2] : (tensor<4xf64>) -> tensor<1xf64>
    %reshape.rates.485_0 = stablehlo.reshape %slice.rates.fe6_0 : (tensor<1xf64>) -> tensor<f64>
    %slice.rates.2e7_0 = stablehlo.slice %rates [3:4] : (tensor<4xf64>) -> tensor<1xf64>
    %reshape.rates.293_0 = stablehlo.reshape %slice.rates.2e7_0 : (tensor<1xf64>) -> tensor<f64>
    %slice.rates.f92_0 = stablehlo.slice %rates [2:3] : (tensor<4xf64>) -> tensor<1xf64>
    %reshape.rates.b9c_0 = stablehlo.reshape %slice.rates.f92_0 : (tensor<1xf64>) -> tensor<f64>
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %constant.1.0.2xf64 = stablehlo.constant dense<1.0> : tensor<2xf64>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %constant.0.0.15x2xf64 = stablehlo.constant dense<0.0> : tensor<15x2xf64>
    %while.rates.b2f_0, %while.rates.997_0, %while.rates.a49_0, %while.rates.f33_0 = stablehlo.while(%carry.rates.0 = %constant.0.i64, %carry.rates.1 = %constant.1.0.2xf64, %carry.rates.2 = %constant.0.i32, %carry.rates.3 = %constant.0.0.15x2xf64) : tensor<i64>, tensor<2xf64>, tensor<i32>, tensor<15x2xf64>
    cond {
      %constant.15.i64 = stablehlo.constant dense<15> : tensor<i64>
      %compare.rates.0 = stablehlo.compare LT, %carry.rates.0, %constant.15.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.rates.0 : tensor<i1>
    } do {
      %constant.897f06be.15xf64 = stablehlo.constant dense<[0.2, 0.2, 0.20000000000000007, 0.19999999999999996, 0.19999999999999996, 0.20000000000000018, 0.19999999999999996, 0.19999999999999996, 0.19999999999999996, 0.19999999999999996, 0.20000000000000018, 0.20000000000000018, 0.19999999999999973, 0.20000000000000018, 0.19999999999999973]> : tensor<15xf64>
      %dynamic_slice.rates.0 = stablehlo.dynamic_slice %constant.897f06be.15xf64, %carry.rates.0, sizes = [1] : (tensor<15xf64>, tensor<i64>) -> tensor<1xf64>
      %reshape.rates.c0f_0 = stablehlo.reshape %dynamic_slice.rates.0 : (tensor<1xf64>) -> tensor<f64>
      %constant.0.0.f64 = stablehlo.constant dense<0.0> : tensor<f64>
      %compare.rates.1 = stablehlo.compare LE, %reshape.rates.c0f_0, %constant.0.0.f64 : (tensor<f64>, tensor<f64>) -> tensor<i1>
      %not.rates.0 = stablehlo.not %compare.rates.1 : tensor<i1>
      %while.rates.8da_0, %while.rates.653_0, %while.rates.29f_0, %while.rates.623_0, %while.rates.aae_0, %while.rates.614_0 = stablehlo.while(%carry.rates.4 = %not.rates.0, %carry.rates.5 = %compare.rates.1, %carry.rates.6 = %constant.0.i64, %carry.rates.7 = %carry.rates.1, %carry.rates.8 = %reshape.rates.c0f_0, %carry.rates.9 = %reshape.rates.c0f_0) : tensor<i1>, tensor<i1>, tensor<i64>, tensor<2xf64>, tensor<f64>, tensor<f64>
      cond {
        stablehlo.return %carry.rates.4 : tensor<i1>
      } do {
        %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
        %add_1.rates.0 = stablehlo.add %carry.rates.6, %constant.1.i64 : tensor<i64>
        %minimum.rates.0 = stablehlo.minimum %carry.rates.9, %carry.rates.8 : tensor<f64>
        %slice.rates.831_0 = stablehlo.slice %carry.rates.7 [0:1] : (tensor<2xf64>) -> tensor<1xf64>
        %reshape.rates.8ab_0 = stablehlo.reshape %slice.rates.831_0 : (tensor<1xf64>) -> tensor<f64>
        %slice.rates.b26_0 = stablehlo.slice %carry.rates.7 [1:2] : (tensor<2xf64>) -> tensor<1xf64>
        %reshape.rates.d98_0 = stablehlo.reshape %slice.rates.b26_0 : (tensor<1xf64>) -> tensor<f64>
        %multiply.rates.ab0_0 = stablehlo.multiply %reshape.rates.485_0, %reshape.rates.d98_0 : tensor<f64>
        %subtract.rates.953_0 = stablehlo.subtract %reshape.rates.9e9_0, %multiply.rates.ab0_0 : tensor<f64>
        %multiply.rates.479_0 = stablehlo.multiply %reshape.rates.8ab_0, %subtract.rates.953_0 : tensor<f64>
        %multiply.rates.01d_0 = stablehlo.multiply %reshape.rates.293_0, %reshape.rates.8ab_0 : tensor<f64>
        %subtract.rates.458_0 = stablehlo.subtract %multiply.rates.01d_0, %reshape.rates.b9c_0 : tensor<f64>
        %multiply.rates.985_0 = stablehlo.multiply %reshape.rates.d98_0, %subtract.rates.458_0 : tensor<f64>
        %reshape.rates.8e8_0 = stablehlo.reshape %multiply.rates.479_0 : (tensor<f64>) -> tensor<1xf64>
        %reshape.rates.e62_0 = stablehlo.reshape %multiply.rates.985_0 : (tensor<f64>) -> tensor<1xf64>
        %concatenate.rates.0 = stablehlo.concatenate %reshape.rates.8e8_0, %reshape.rates.e62_0, dim = 0 : (tensor<1xf64>, tensor<1xf64>) -> tensor<2xf64>
        %constant.2.0.f64 = stablehlo.constant dense<2.0> : tensor<f64>
        %divide_2.rates.0 = stablehlo.divide %minimum.rates.0, %constant.2.0.f64 : tensor<f64>
        %broadcast_in_dim.rates.0 = stablehlo.broadcast_in_dim %divide_2.rates.0, dims = [] : (tensor<f64>) -> tensor<2xf64>
        %multiply.rates.534_0 = stablehlo.multiply %broadcast_in_dim.rates.0, %concatenate.rates.0 : tensor<2xf64>
        %add.rates.0 = stablehlo.add %carry.rates.7, %multiply.rates.534_0 : tensor<2xf64>
        %slice.rates.4e0_0 = stablehlo.slice %add.rates.0 [0:1] : (tensor<2xf64>) -> tensor<1xf64>
        %reshape.rates.f9a_0 = stablehlo.reshape %slice.rates.4e0_0 : (tensor<1xf64>) -> tensor<f64>
        %slice.rates.b2c_0 = stablehlo.slice %add.rates.0 [1:2] : (tensor<2xf64>) -> tensor<1xf64>
        %reshape.rates.09b_0 = stablehlo.reshape %slice.rates.b2c_0 : (tensor<1xf64>) -> tensor<f64>
        %multiply.rates.96b_0 = stablehlo.multiply %reshape.rates.485_0, %reshape.rates.09b_0 : tensor<f64>
        %subtract.rates.953_1 = stablehlo.subtract %reshape.rates.9e9_0, %multiply.rates.96b_0 : tensor<f64>
        %multiply.rates.ef6_0 = stablehlo.multiply %reshape.rates.f9a_0, %subtract.rates.953_1 : tensor<f64>
        %multiply.rates.389_0 = stablehlo.multiply %reshape.rates.293_0, %reshape.rates.f9a_0 : tensor<f64>
        %subtract.rates.458_1 = stablehlo.subtract %multiply.rates.389_0, %reshape.rates.b9c_0 : tensor<f64>
        %multiply.rates.124_0 = stablehlo.multiply %reshape.rates.09b_0, %subtract.rates.458_1 : tensor<f64>
        %reshape.rates.8e8_1 = stablehlo.reshape %multiply.rates.ef6_0 : (tensor<f64>) -> tensor<1xf64>
        %reshape.rates.e62_1 = stablehlo.reshape %multiply.rates.124_0 : (tensor<f64>) -> tensor<1xf64>
        %concatenate.rates.1 = stablehlo.concatenate %reshape.rates.8e8_1, %reshape.rates.e62_1, dim = 0 : (tensor<1xf64>, tensor<1xf64>) -> tensor<2xf64>
        %constant.3.0.f64 = stablehlo.constant dense<3.0> : tensor<f64>
        %multiply_3.rates.0 = stablehlo.multiply %constant.3.0.f64, %minimum.rates.0 : tensor<f64>
        %constant.4.0.f64 = stablehlo.constant dense<4.0> : tensor<f64>
        %divide_4.rates.0 = stablehlo.divide %multiply_3.rates.0, %constant.4.0.f64 : tensor<f64>
        %broadcast_in_dim.rates.1 = stablehlo.broadcast_in_dim %divide_4.rates.0, dims = [] : (tensor<f64>) -> tensor<2xf64>
        %multiply.rates.4df_0 = stablehlo.multiply %broadcast_in_dim.rates.1, %concatenate.rates.1 : tensor<2xf64>
        %add.rates.1 = stablehlo.add %carry.rates.7, %multiply.rates.4df_0 : tensor<2xf64>
        %slice.rates.4e0_1 = stablehlo.slice %add.rates.1 [0:1] : (tensor<2xf64>) -> tensor<1xf64>
        %reshape.rates.f9a_1 = stablehlo.reshape %slice.rates.4e0_1 : (tensor<1xf64>) -> tensor<f64>
        %slice.rates.b2c_1 = stablehlo.slice %add.rates.1 [1:2] : (tensor<2xf64>) -> tensor<1xf64>
        %reshape.rates.09b_1 = stablehlo.reshape %slice.rates.b2c_1 : (tensor<1xf64>) -> tensor<f64>
        %multiply.rates.96b_1 = stablehlo.multiply %reshape.rates.485_0, %reshape.rates.09b_1 : tensor<f64>
        %subtract.rates.953_2 = stablehlo.subtract %reshape.rates.9e9_0, %multiply.rates.96b_1 : tensor<f64>
        %multiply.rates.ef6_1 = stablehlo.multiply %reshape.rates.f9a_1, %subtract.rates.953_2 : tensor<f64>
        %multiply.rates.389_1 = stablehlo.multiply %reshape.rates.293_0, %reshape.rates.f9a_1 : tensor<f64>
        %subtract.rates.458_2 = stablehlo.subtract %multiply.rates.389_1, %reshape.rates.b9c_0 : tensor<f64>
        %multiply.rates.124_1 = stablehlo.multiply %reshape.rates.09b_1, %subtract.rates.458_2 : tensor<f64>
        %reshape.rates.8e8_2 = stablehlo.reshape %multiply.rates.ef6_1 : (tensor<f64>) -> tensor<1xf64>
        %reshape.rates.e62_2 = stablehlo.reshape %multiply.rates.124_1 : (tensor<f64>) -> tensor<1xf64>
        %concatenate.rates.2 = stablehlo.concatenate %reshape.rates.8e8_2, %reshape.rates.e62_2, dim = 0 : (tensor<1xf64>, tensor<1xf64>) -> tensor<2xf64>
        %constant.2.0.2xf64 = stablehlo.constant dense<2.0> : tensor<2xf64>
        %multiply_2.rates.0 = stablehlo.multiply %constant.2.0.2xf64, %concatenate.rates.0 : tensor<2xf64>
        %constant.3.0.2xf64 = stablehlo.constant dense<3.0> : tensor<2xf64>
        %multiply_3.rates.1 = stablehlo.multiply %constant.3.0.2xf64, %concatenate.rates.1 : tensor<2xf64>
        %add.rates.2 = stablehlo.add %multiply_2.rates.0, %multiply_3.rates.1 : tensor<2xf64>
        %constant.4.0.2xf64 = stablehlo.constant dense<4.0> : tensor<2xf64>
        %multiply_4.rates.0 = stablehlo.multiply %constant.4.0.2xf64, %concatenate.rates.2 : tensor<2xf64>
        %add.rates.3 = stablehlo.add %add.rates.2, %multiply_4.rates.0 : tensor<2xf64>
        %broadcast_in_dim.rates.2 = stablehlo.broadcast_in_dim %minimum.rates.0, dims = [] : (tensor<f64>) -> tensor<2xf64>
        %multiply.rates.5e9_0 = stablehlo.multiply %broadcast_in_dim.rates.2, %add.rates.3 : tensor<2xf64>
        %constant.9.0.2xf64 = stablehlo.constant dense<9.0> : tensor<2xf64>
        %divide_9.rates.0 = stablehlo.divide %multiply.rates.5e9_0, %constant.9.0.2xf64 : tensor<2xf64>
        %add.rates.4 = stablehlo.add %carry.rates.7, %divide_9.rates.0 : tensor<2xf64>
        %constant.-5.0.2xf64 = stablehlo.constant dense<-5.0> : tensor<2xf64>
        %multiply_-5.rates.0 = stablehlo.multiply %constant.-5.0.2xf64, %concatenate.rates.0 : tensor<2xf64>
        %constant.72.0.2xf64 = stablehlo.constant dense<72.0> : tensor<2xf64>
        %divide_72.rates.0 = stablehlo.divide %multiply_-5.rates.0, %constant.72.0.2xf64 : tensor<2xf64>
        %constant.12.0.2xf64 = stablehlo.constant dense<12.0> : tensor<2xf64>
        %divide_12.rates.0 = stablehlo.divide %concatenate.rates.1, %constant.12.0.2xf64 : tensor<2xf64>
        %add.rates.5 = stablehlo.add %divide_72.rates.0, %divide_12.rates.0 : tensor<2xf64>
        %divide_9.rates.1 = stablehlo.divide %concatenate.rates.2, %constant.9.0.2xf64 : tensor<2xf64>
        %add.rates.6 = stablehlo.add %add.rates.5, %divide_9.rates.1 : tensor<2xf64>
        %slice.rates.04c_0 = stablehlo.slice %add.rates.4 [0:1] : (tensor<2xf64>) -> tensor<1xf64>
        %reshape.rates.619_0 = stablehlo.reshape %slice.rates.04c_0 : (tensor<1xf64>) -> tensor<f64>
        %slice.rates.eca_0 = stablehlo.slice %add.rates.4 [1:2] : (tensor<2xf64>) -> tensor<1xf64>
        %reshape.rates.754_0 = stablehlo.reshape %slice.rates.eca_0 : (tensor<1xf64>) -> tensor<f64>
        %multiply.rates.96b_2 = stablehlo.multiply %reshape.rates.485_0, %reshape.rates.754_0 : tensor<f64>
        %subtract.rates.953_3 = stablehlo.subtract %reshape.rates.9e9_0, %multiply.rates.96b_2 : tensor<f64>
        %multiply.rates.ef6_2 = stablehlo.multiply %reshape.rates.619_0, %subtract.rates.953_3 : tensor<f64>
        %multiply.rates.389_2 = stablehlo.multiply %reshape.rates.293_0, %reshape.rates.619_0 : tensor<f64>
        %subtract.rates.458_3 = stablehlo.subtract %multiply.rates.389_2, %reshape.rates.b9c_0 : tensor<f64>
        %multiply.rates.124_2 = stablehlo.multiply %reshape.rates.754_0, %subtract.rates.458_3 : tensor<f64>
        %reshape.rates.8e8_3 = stablehlo.reshape %multiply.rates.ef6_2 : (tensor<f64>) -> tensor<1xf64>
        %reshape.rates.e62_3 = stablehlo.reshape %multiply.rates.124_2 : (tensor<f64>) -> tensor<1xf64>
        %concatenate.rates.3 = stablehlo.concatenate %reshape.rates.8e8_3, %reshape.rates.e62_3, dim = 0 : (tensor<1xf64>, tensor<1xf64>) -> tensor<2xf64>
        %constant.8.0.2xf64 = stablehlo.constant dense<8.0> : tensor<2xf64>
        %divide_8.rates.0 = stablehlo.divide %concatenate.rates.3, %constant.8.0.2xf64 : tensor<2xf64>
        %subtract.rates.54d_0 = stablehlo.subtract %add.rates.6, %divide_8.rates.0 : tensor<2xf64>
        %multiply.rates.1c5_0 = stablehlo.multiply %broadcast_in_dim.rates.2, %subtract.rates.54d_0 : tensor<2xf64>
        %abs.rates.0 = stablehlo.abs %multiply.rates.1c5_0 : tensor<2xf64>
        %constant.0xFFF0000000000000.f64 = stablehlo.constant dense<0xFFF0000000000000> : tensor<f64>
        %reduce.rates.0 = stablehlo.reduce(%abs.rates.0 init: %constant.0xFFF0000000000000.f64) applies stablehlo.maximum across dimensions = [0] : (tensor<2xf64>, tensor<f64>) -> tensor<f64>
        %constant.1.0e-07.f64 = stablehlo.constant dense<1.0e-07> : tensor<f64>
        %divide_1_0e-07.rates.0 = stablehlo.divide %reduce.rates.0, %constant.1.0e-07.f64 : tensor<f64>
        %constant.1.0.f64 = stablehlo.constant dense<1.0> : tensor<f64>
        %compare.rates.2 = stablehlo.compare LE, %divide_1_0e-07.rates.0, %constant.1.0.f64 : (tensor<f64>, tensor<f64>) -> tensor<i1>
        %convert.rates.0 = stablehlo.convert %compare.rates.2 : (tensor<i1>) -> tensor<i32>
        %case.rates.0, %case.rates.1 = "stablehlo.case"(%convert.rates.0) ({
          stablehlo.return %carry.rates.7, %carry.rates.8 : tensor<2xf64>, tensor<f64>
        }, {
          %subtract.rates.1ed_0 = stablehlo.subtract %carry.rates.8, %minimum.rates.0 : tensor<f64>
          stablehlo.return %add.rates.4, %subtract.rates.1ed_0 : tensor<2xf64>, tensor<f64>
        }) : (tensor<i32>) -> (tensor<2xf64>, tensor<f64>)
        %constant.-0.3333333333333333.f64 = stablehlo.constant dense<-0.3333333333333333> : tensor<f64>
        %power_-0_3333333333333333.rates.0 = stablehlo.power %divide_1_0e-07.rates.0, %constant.-0.3333333333333333.f64 : tensor<f64>
        %constant.0.9.f64 = stablehlo.constant dense<0.9> : tensor<f64>
        %multiply_0_9.rates.0 = stablehlo.multiply %constant.0.9.f64, %power_-0_3333333333333333.rates.0 : tensor<f64>
        %constant.0.2.f64 = stablehlo.constant dense<0.2> : tensor<f64>
        %compare.rates.3 = stablehlo.compare LT, %multiply_0_9.rates.0, %constant.0.2.f64 : (tensor<f64>, tensor<f64>) -> tensor<i1>
        %select.rates.0 = stablehlo.select %compare.rates.3, %constant.0.2.f64, %multiply_0_9.rates.0 : tensor<i1>, tensor<f64>
        %constant.5.0.f64 = stablehlo.constant dense<5.0> : tensor<f64>
        %compare.rates.4 = stablehlo.compare GT, %select.rates.0, %constant.5.0.f64 : (tensor<f64>, tensor<f64>) -> tensor<i1>
        %select.rates.1 = stablehlo.select %compare.rates.4, %constant.5.0.f64, %select.rates.0 : tensor<i1>, tensor<f64>
        %multiply.rates.872_0 = stablehlo.multiply %minimum.rates.0, %select.rates.1 : tensor<f64>
        %compare.rates.5 = stablehlo.compare LE, %case.rates.1, %constant.0.0.f64 : (tensor<f64>, tensor<f64>) -> tensor<i1>
        %not.rates.1 = stablehlo.not %compare.rates.5 : tensor<i1>
        %constant.100000.i64 = stablehlo.constant dense<100000> : tensor<i64>
        %compare.rates.6 = stablehlo.compare LT, %add_1.rates.0, %constant.100000.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %and.rates.0 = stablehlo.and %not.rates.1, %compare.rates.6 : tensor<i1>
        stablehlo.return %and.rates.0, %compare.rates.5, %add_1.rates.0, %case.rates.0, %case.rates.1, %multiply.rates.872_0 : tensor<i1>, tensor<i1>, tensor<i64>, tensor<2xf64>, tensor<f64>, tensor<f64>
      }
      %compare.rates.7 = stablehlo.compare NE, %carry.rates.2, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %or.rates.0 = stablehlo.or %while.rates.653_0, %compare.rates.7 : tensor<i1>
      %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
      %select.rates.2 = stablehlo.select %or.rates.0, %carry.rates.2, %constant.1.i32 : tensor<i1>, tensor<i32>
      %broadcast_in_dim.rates.3 = stablehlo.broadcast_in_dim %while.rates.623_0, dims = [1] : (tensor<2xf64>) -> tensor<1x2xf64>
      %dynamic_update_slice.rates.0 = stablehlo.dynamic_update_slice %carry.rates.3, %broadcast_in_dim.rates.3, %carry.rates.0, %constant.0.i64 : (tensor<15x2xf64>, tensor<1x2xf64>, tensor<i64>, tensor<i64>) -> tensor<15x2xf64>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.rates.1 = stablehlo.add %carry.rates.0, %constant.1.i64 : tensor<i64>
      stablehlo.return %add_1.rates.1, %while.rates.623_0, %select.rates.2, %dynamic_update_slice.rates.0 : tensor<i64>, tensor<2xf64>, tensor<i32>, tensor<15x2xf64>
    }
    return %while.rates.f33_0, %while.rates.a49_0 : tensor<15x2xf64>, tensor<i32>
  }
}
