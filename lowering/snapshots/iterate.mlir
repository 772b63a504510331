module attributes {ferrule.version = 1, ferrule.checks = [
  {error = "CheckError", message = "iterate: until is still false after max_steps=5 steps"}
]} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"},
    tensor<i32> {ferrule.name = "status"}
  ) {
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.x.0 = stablehlo.reduce(%x init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0, 1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<f32>
    %constant.9.0.f32 = stablehlo.constant dense<9.0> : tensor<f32>
    %compare.x.0 = stablehlo.compare GT, %reduce.x.0, %constant.9.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %not.x.0 = stablehlo.not %compare.x.0 : tensor<i1>
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %while.x.0, %while.x.1, %while.x.2, %while.x.3 = stablehlo.while(%carry.x.0 = %not.x.0, %carry.x.1 = %compare.x.0, %carry.x.2 = %constant.0.i64, %carry.x.3 = %x) : tensor<i1>, tensor<i1>, tensor<i64>, tensor<2x3xf32>
    cond {
      stablehlo.return %carry.x.0 : tensor<i1>
    } do {
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.x.0 = stablehlo.add %carry.x.2, %constant.1.i64 : tensor<i64>
      %exponential.x.0 = stablehlo.exponential %carry.x.3 : tensor<2x3xf32>
      %reduce.x.1 = stablehlo.reduce(%exponential.x.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0, 1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<f32>
      %compare.x.1 = stablehlo.compare GT, %reduce.x.1, %constant.9.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %not.x.1 = stablehlo.not %compare.x.1 : tensor<i1>
      %constant.5.i64 = stablehlo.constant dense<5> : tensor<i64>
      %compare.x.2 = stablehlo.compare LT, %add_1.x.0, %constant.5.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %and.x.0 = stablehlo.and %not.x.1, %compare.x.2 : tensor<i1>
      stablehlo.return %and.x.0, %compare.x.1, %add_1.x.0, %exponential.x.0 : tensor<i1>, tensor<i1>, tensor<i64>, tensor<2x3xf32>
    }
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
    %select.x.0 = stablehlo.select %while.x.1, %constant.0.i32, %constant.1.i32 : tensor<i1>, tensor<i32>
    return %while.x.3, %select.x.0 : tensor<2x3xf32>, tensor<i32>
  }
}
