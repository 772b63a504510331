module attributes {ferrule.version = 1, ferrule.checks = [
  {error = "CheckError", message = "iterate: until is still false after max_steps=100000 steps"}
]} {
  func.func @main(
    %rates: tensor<4xf64> {ferrule.name = "rates"}
  ) -> (
    tensor<15x2xf64> {ferrule.name = "result"},
    tensor<i32> {ferrule.name = "status"}
  ) {
    %slice.rates.0 = stablehlo.slice %rates [0:1] : (tensor<4xf64>) -> tensor<1xf64>
    %reshape.rates.0 = stablehlo.reshape %slice.rates.0 : (tensor<1xf64>) -> tensor<f64>
    %slice.rates.1 = stablehlo.slice %rates [1:2] : (tensor<4xf64>) -> tensor<1xf64>
    %reshape.rates.1 = stablehlo.reshape %slice.rates.1 : (tensor<1xf64>) -> tensor<f64>
    %slice.rates.2 = stablehlo.slice %rates [3:4] : (tensor<4xf64>) -> tensor<1xf64>
    %reshape.rates.2 = stablehlo.reshape %slice.rates.2 : (tensor<1xf64>) -> tensor<f64>
    %slice.rates.3 = stablehlo.slice %rates [2:3] : (tensor<4xf64>) -> tensor<1xf64>
    %reshape.rates.3 = stablehlo.reshape %slice.rates.3 : (tensor<1xf64>) -> tensor<f64>
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %constant.1.0.2xf64 = stablehlo.constant dense<1.0> : tensor<2xf64>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %constant.0.0.15x2xf64 = stablehlo.constant dense<0.0> : tensor<15x2xf64>
    %while.rates.0, %while.rates.1, %while.rates.2, %while.rates.3 = stablehlo.while(%carry.rates.0 = %constant.0.i64, %carry.rates.1 = %constant.1.0.2xf64, %carry.rates.2 = %constant.0.i32, %carry.rates.3 = %constant.0.0.15x2xf64) : tensor<i64>, tensor<2xf64>, tensor<i32>, tensor<15x2xf64>
    cond {
      %constant.15.i64 = stablehlo.constant dense<15> : tensor<i64>
      %compare.rates.0 = stablehlo.compare LT, %carry.rates.0, %constant.15.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.rates.0 : tensor<i1>
    } do {
      %constant.897f06be.15xf64 = stablehlo.constant dense<[0.2, 0.2, 0.20000000000000007, 0.19999999999999996, 0.19999999999999996, 0.20000000000000018, 0.19999999999999996, 0.19999999999999996, 0.19999999999999996, 0.19999999999999996, 0.20000000000000018, 0.20000000000000018, 0.19999999999999973, 0.20000000000000018, 0.19999999999999973]> : tensor<15xf64>
      %dynamic_slice.rates.0 = stablehlo.dynamic_slice %constant.897f06be.15xf64, %carry.rates.0, sizes = [1] : (tensor<15xf64>, tensor<i64>) -> tensor<1xf64>
      %reshape.rates.4 = stablehlo.reshape %dynamic_slice.rates.0 : (tensor<1xf64>) -> tensor<f64>
      %constant.0.0.f64 = stablehlo.constant dense<0.0> : tensor<f64>
      %compare.rates.1 = stablehlo.compare LE, %reshape.rates.4, %constant.0.0.f64 : (tensor<f64>, tensor<f64>) -> tensor<i1>
      %not.rates.0 = stablehlo.not %compare.rates.1 : tensor<i1>
      %compare.rates.2 = stablehlo.compare EQ, %carry.rates.2, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %and.rates.0 = stablehlo.and %not.rates.0, %compare.rates.2 : tensor<i1>
      %while.rates.4, %while.rates.5, %while.rates.6, %while.rates.7, %while.rates.8, %while.rates.9 = stablehlo.while(%carry.rates.4 = %and.rates.0, %carry.rates.5 = %compare.rates.1, %carry.rates.6 = %constant.0.i64, %carry.rates.7 = %carry.rates.1, %carry.rates.8 = %reshape.rates.4, %carry.rates.9 = %reshape.rates.4) : tensor<i1>, tensor<i1>, tensor<i64>, tensor<2xf64>, tensor<f64>, tensor<f64>
      cond {
        stablehlo.return %carry.rates.4 : tensor<i1>
      } do {
        %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
        %add_1.rates.0 = stablehlo.add %carry.rates.6, %constant.1.i64 : tensor<i64>
        %minimum.rates.0 = stablehlo.minimum %carry.rates.9, %carry.rates.8 : tensor<f64>
        %slice.rates.4 = stablehlo.slice %carry.rates.7 [0:1] : (tensor<2xf64>) -> tensor<1xf64>
        %reshape.rates.5 = stablehlo.reshape %slice.rates.4 : (tensor<1xf64>) -> tensor<f64>
        %slice.rates.5 = stablehlo.slice %carry.rates.7 [1:2] : (tensor<2xf64>) -> tensor<1xf64>
        %reshape.rates.6 = stablehlo.reshape %slice.rates.5 : (tensor<1xf64>) -> tensor<f64>
        %multiply.rates.0 = stablehlo.multiply %reshape.rates.1, %reshape.rates.6 : tensor<f64>
        %subtract.rates.0 = stablehlo.subtract %reshape.rates.0, %multiply.rates.0 : tensor<f64>
        %multiply.rates.1 = stablehlo.multiply %reshape.rates.5, %subtract.rates.0 : tensor<f64>
        %multiply.rates.2 = stablehlo.multiply %reshape.rates.2, %reshape.rates.5 : tensor<f64>
        %subtract.rates.1 = stablehlo.subtract %multiply.rates.2, %reshape.rates.3 : tensor<f64>
        %multiply.rates.3 = stablehlo.multiply %reshape.rates.6, %subtract.rates.1 : tensor<f64>
        %reshape.rates.7 = stablehlo.reshape %multiply.rates.1 : (tensor<f64>) -> tensor<1xf64>
        %reshape.rates.8 = stablehlo.reshape %multiply.rates.3 : (tensor<f64>) -> tensor<1xf64>
        %concatenate.rates.0 = stablehlo.concatenate %reshape.rates.7, %reshape.rates.8, dim = 0 : (tensor<1xf64>, tensor<1xf64>) -> tensor<2xf64>
        %constant.2.0.f64 = stablehlo.constant dense<2.0> : tensor<f64>
        %divide_2.rates.0 = stablehlo.divide %minimum.rates.0, %constant.2.0.f64 : tensor<f64>
        %broadcast_in_dim.rates.0 = stablehlo.broadcast_in_dim %divide_2.rates.0, dims = [] : (tensor<f64>) -> tensor<2xf64>
        %multiply.rates.4 = stablehlo.multiply %broadcast_in_dim.rates.0, %concatenate.rates.0 : tensor<2xf64>
        %add.rates.0 = stablehlo.add %carry.rates.7, %multiply.rates.4 : tensor<2xf64>
        %slice.rates.6 = stablehlo.slice %add.rates.0 [0:1] : (tensor<2xf64>) -> tensor<1xf64>
        %reshape.rates.9 = stablehlo.reshape %slice.rates.6 : (tensor<1xf64>) -> tensor<f64>
        %slice.rates.7 = stablehlo.slice %add.rates.0 [1:2] : (tensor<2xf64>) -> tensor<1xf64>
        %reshape.rates.10 = stablehlo.reshape %slice.rates.7 : (tensor<1xf64>) -> tensor<f64>
        %multiply.rates.5 = stablehlo.multiply %reshape.rates.1, %reshape.rates.10 : tensor<f64>
        %subtract.rates.2 = stablehlo.subtract %reshape.rates.0, %multiply.rates.5 : tensor<f64>
        %multiply.rates.6 = stablehlo.multiply %reshape.rates.9, %subtract.rates.2 : tensor<f64>
        %multiply.rates.7 = stablehlo.multiply %reshape.rates.2, %reshape.rates.9 : tensor<f64>
        %subtract.rates.3 = stablehlo.subtract %multiply.rates.7, %reshape.rates.3 : tensor<f64>
        %multiply.rates.8 = stablehlo.multiply %reshape.rates.10, %subtract.rates.3 : tensor<f64>
        %reshape.rates.11 = stablehlo.reshape %multiply.rates.6 : (tensor<f64>) -> tensor<1xf64>
        %reshape.rates.12 = stablehlo.reshape %multiply.rates.8 : (tensor<f64>) -> tensor<1xf64>
        %concatenate.rates.1 = stablehlo.concatenate %reshape.rates.11, %reshape.rates.12, dim = 0 : (tensor<1xf64>, tensor<1xf64>) -> tensor<2xf64>
        %constant.3.0.f64 = stablehlo.constant dense<3.0> : tensor<f64>
        %multiply_3.rates.0 = stablehlo.multiply %constant.3.0.f64, %minimum.rates.0 : tensor<f64>
        %constant.4.0.f64 = stablehlo.constant dense<4.0> : tensor<f64>
        %divide_4.rates.0 = stablehlo.divide %multiply_3.rates.0, %constant.4.0.f64 : tensor<f64>
        %broadcast_in_dim.rates.1 = stablehlo.broadcast_in_dim %divide_4.rates.0, dims = [] : (tensor<f64>) -> tensor<2xf64>
        %multiply.rates.9 = stablehlo.multiply %broadcast_in_dim.rates.1, %concatenate.rates.1 : tensor<2xf64>
        %add.rates.1 = stablehlo.add %carry.rates.7, %multiply.rates.9 : tensor<2xf64>
        %slice.rates.8 = stablehlo.slice %add.rates.1 [0:1] : (tensor<2xf64>) -> tensor<1xf64>
        %reshape.rates.13 = stablehlo.reshape %slice.rates.8 : (tensor<1xf64>) -> tensor<f64>
        %slice.rates.9 = stablehlo.slice %add.rates.1 [1:2] : (tensor<2xf64>) -> tensor<1xf64>
        %reshape.rates.14 = stablehlo.reshape %slice.rates.9 : (tensor<1xf64>) -> tensor<f64>
        %multiply.rates.10 = stablehlo.multiply %reshape.rates.1, %reshape.rates.14 : tensor<f64>
        %subtract.rates.4 = stablehlo.subtract %reshape.rates.0, %multiply.rates.10 : tensor<f64>
        %multiply.rates.11 = stablehlo.multiply %reshape.rates.13, %subtract.rates.4 : tensor<f64>
        %multiply.rates.12 = stablehlo.multiply %reshape.rates.2, %reshape.rates.13 : tensor<f64>
        %subtract.rates.5 = stablehlo.subtract %multiply.rates.12, %reshape.rates.3 : tensor<f64>
        %multiply.rates.13 = stablehlo.multiply %reshape.rates.14, %subtract.rates.5 : tensor<f64>
        %reshape.rates.15 = stablehlo.reshape %multiply.rates.11 : (tensor<f64>) -> tensor<1xf64>
        %reshape.rates.16 = stablehlo.reshape %multiply.rates.13 : (tensor<f64>) -> tensor<1xf64>
        %concatenate.rates.2 = stablehlo.concatenate %reshape.rates.15, %reshape.rates.16, dim = 0 : (tensor<1xf64>, tensor<1xf64>) -> tensor<2xf64>
        %constant.2.0.2xf64 = stablehlo.constant dense<2.0> : tensor<2xf64>
        %multiply_2.rates.0 = stablehlo.multiply %constant.2.0.2xf64, %concatenate.rates.0 : tensor<2xf64>
        %constant.3.0.2xf64 = stablehlo.constant dense<3.0> : tensor<2xf64>
        %multiply_3.rates.1 = stablehlo.multiply %constant.3.0.2xf64, %concatenate.rates.1 : tensor<2xf64>
        %add.rates.2 = stablehlo.add %multiply_2.rates.0, %multiply_3.rates.1 : tensor<2xf64>
        %constant.4.0.2xf64 = stablehlo.constant dense<4.0> : tensor<2xf64>
        %multiply_4.rates.0 = stablehlo.multiply %constant.4.0.2xf64, %concatenate.rates.2 : tensor<2xf64>
        %add.rates.3 = stablehlo.add %add.rates.2, %multiply_4.rates.0 : tensor<2xf64>
        %broadcast_in_dim.rates.2 = stablehlo.broadcast_in_dim %minimum.rates.0, dims = [] : (tensor<f64>) -> tensor<2xf64>
        %multiply.rates.14 = stablehlo.multiply %broadcast_in_dim.rates.2, %add.rates.3 : tensor<2xf64>
        %constant.9.0.2xf64 = stablehlo.constant dense<9.0> : tensor<2xf64>
        %divide_9.rates.0 = stablehlo.divide %multiply.rates.14, %constant.9.0.2xf64 : tensor<2xf64>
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
        %slice.rates.10 = stablehlo.slice %add.rates.4 [0:1] : (tensor<2xf64>) -> tensor<1xf64>
        %reshape.rates.17 = stablehlo.reshape %slice.rates.10 : (tensor<1xf64>) -> tensor<f64>
        %slice.rates.11 = stablehlo.slice %add.rates.4 [1:2] : (tensor<2xf64>) -> tensor<1xf64>
        %reshape.rates.18 = stablehlo.reshape %slice.rates.11 : (tensor<1xf64>) -> tensor<f64>
        %multiply.rates.15 = stablehlo.multiply %reshape.rates.1, %reshape.rates.18 : tensor<f64>
        %subtract.rates.6 = stablehlo.subtract %reshape.rates.0, %multiply.rates.15 : tensor<f64>
        %multiply.rates.16 = stablehlo.multiply %reshape.rates.17, %subtract.rates.6 : tensor<f64>
        %multiply.rates.17 = stablehlo.multiply %reshape.rates.2, %reshape.rates.17 : tensor<f64>
        %subtract.rates.7 = stablehlo.subtract %multiply.rates.17, %reshape.rates.3 : tensor<f64>
        %multiply.rates.18 = stablehlo.multiply %reshape.rates.18, %subtract.rates.7 : tensor<f64>
        %reshape.rates.19 = stablehlo.reshape %multiply.rates.16 : (tensor<f64>) -> tensor<1xf64>
        %reshape.rates.20 = stablehlo.reshape %multiply.rates.18 : (tensor<f64>) -> tensor<1xf64>
        %concatenate.rates.3 = stablehlo.concatenate %reshape.rates.19, %reshape.rates.20, dim = 0 : (tensor<1xf64>, tensor<1xf64>) -> tensor<2xf64>
        %constant.8.0.2xf64 = stablehlo.constant dense<8.0> : tensor<2xf64>
        %divide_8.rates.0 = stablehlo.divide %concatenate.rates.3, %constant.8.0.2xf64 : tensor<2xf64>
        %subtract.rates.8 = stablehlo.subtract %add.rates.6, %divide_8.rates.0 : tensor<2xf64>
        %multiply.rates.19 = stablehlo.multiply %broadcast_in_dim.rates.2, %subtract.rates.8 : tensor<2xf64>
        %abs.rates.0 = stablehlo.abs %multiply.rates.19 : tensor<2xf64>
        %constant.0xFFF0000000000000.f64 = stablehlo.constant dense<0xFFF0000000000000> : tensor<f64>
        %reduce.rates.0 = stablehlo.reduce(%abs.rates.0 init: %constant.0xFFF0000000000000.f64) applies stablehlo.maximum across dimensions = [0] : (tensor<2xf64>, tensor<f64>) -> tensor<f64>
        %constant.1.0e-07.f64 = stablehlo.constant dense<1.0e-07> : tensor<f64>
        %divide_1_0e-07.rates.0 = stablehlo.divide %reduce.rates.0, %constant.1.0e-07.f64 : tensor<f64>
        %constant.1.0.f64 = stablehlo.constant dense<1.0> : tensor<f64>
        %compare.rates.3 = stablehlo.compare LE, %divide_1_0e-07.rates.0, %constant.1.0.f64 : (tensor<f64>, tensor<f64>) -> tensor<i1>
        %convert.rates.0 = stablehlo.convert %compare.rates.3 : (tensor<i1>) -> tensor<i32>
        %case.rates.0, %case.rates.1 = "stablehlo.case"(%convert.rates.0) ({
          stablehlo.return %carry.rates.7, %carry.rates.8 : tensor<2xf64>, tensor<f64>
        }, {
          %subtract.rates.9 = stablehlo.subtract %carry.rates.8, %minimum.rates.0 : tensor<f64>
          stablehlo.return %add.rates.4, %subtract.rates.9 : tensor<2xf64>, tensor<f64>
        }) : (tensor<i32>) -> (tensor<2xf64>, tensor<f64>)
        %constant.-0.3333333333333333.f64 = stablehlo.constant dense<-0.3333333333333333> : tensor<f64>
        %power_-0_3333333333333333.rates.0 = stablehlo.power %divide_1_0e-07.rates.0, %constant.-0.3333333333333333.f64 : tensor<f64>
        %constant.0.9.f64 = stablehlo.constant dense<0.9> : tensor<f64>
        %multiply_0_9.rates.0 = stablehlo.multiply %constant.0.9.f64, %power_-0_3333333333333333.rates.0 : tensor<f64>
        %constant.0.2.f64 = stablehlo.constant dense<0.2> : tensor<f64>
        %compare.rates.4 = stablehlo.compare LT, %multiply_0_9.rates.0, %constant.0.2.f64 : (tensor<f64>, tensor<f64>) -> tensor<i1>
        %select.rates.0 = stablehlo.select %compare.rates.4, %constant.0.2.f64, %multiply_0_9.rates.0 : tensor<i1>, tensor<f64>
        %constant.5.0.f64 = stablehlo.constant dense<5.0> : tensor<f64>
        %compare.rates.5 = stablehlo.compare GT, %select.rates.0, %constant.5.0.f64 : (tensor<f64>, tensor<f64>) -> tensor<i1>
        %select.rates.1 = stablehlo.select %compare.rates.5, %constant.5.0.f64, %select.rates.0 : tensor<i1>, tensor<f64>
        %multiply.rates.20 = stablehlo.multiply %minimum.rates.0, %select.rates.1 : tensor<f64>
        %compare.rates.6 = stablehlo.compare LE, %case.rates.1, %constant.0.0.f64 : (tensor<f64>, tensor<f64>) -> tensor<i1>
        %not.rates.1 = stablehlo.not %compare.rates.6 : tensor<i1>
        %constant.100000.i64 = stablehlo.constant dense<100000> : tensor<i64>
        %compare.rates.7 = stablehlo.compare LT, %add_1.rates.0, %constant.100000.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %and.rates.1 = stablehlo.and %not.rates.1, %compare.rates.7 : tensor<i1>
        stablehlo.return %and.rates.1, %compare.rates.6, %add_1.rates.0, %case.rates.0, %case.rates.1, %multiply.rates.20 : tensor<i1>, tensor<i1>, tensor<i64>, tensor<2xf64>, tensor<f64>, tensor<f64>
      }
      %compare.rates.8 = stablehlo.compare NE, %carry.rates.2, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %or.rates.0 = stablehlo.or %while.rates.5, %compare.rates.8 : tensor<i1>
      %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
      %select.rates.2 = stablehlo.select %or.rates.0, %carry.rates.2, %constant.1.i32 : tensor<i1>, tensor<i32>
      %broadcast_in_dim.rates.3 = stablehlo.broadcast_in_dim %while.rates.7, dims = [1] : (tensor<2xf64>) -> tensor<1x2xf64>
      %dynamic_update_slice.rates.0 = stablehlo.dynamic_update_slice %carry.rates.3, %broadcast_in_dim.rates.3, %carry.rates.0, %constant.0.i64 : (tensor<15x2xf64>, tensor<1x2xf64>, tensor<i64>, tensor<i64>) -> tensor<15x2xf64>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.rates.1 = stablehlo.add %carry.rates.0, %constant.1.i64 : tensor<i64>
      stablehlo.return %add_1.rates.1, %while.rates.7, %select.rates.2, %dynamic_update_slice.rates.0 : tensor<i64>, tensor<2xf64>, tensor<i32>, tensor<15x2xf64>
    }
    return %while.rates.3, %while.rates.2 : tensor<15x2xf64>, tensor<i32>
  }
}
