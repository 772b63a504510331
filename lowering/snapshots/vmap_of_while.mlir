module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<4xf32> {ferrule.name = "x"}
  ) -> (
    tensor<4xf32> {ferrule.name = "result"}
  ) {
    %constant.9.0.4xf32 = stablehlo.constant dense<9.0> : tensor<4xf32>
    %compare.x.0 = stablehlo.compare LT, %x, %constant.9.0.4xf32 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    %constant.false.i1 = stablehlo.constant dense<false> : tensor<i1>
    %reduce.x.0 = stablehlo.reduce(%compare.x.0 init: %constant.false.i1) applies stablehlo.or across dimensions = [0] : (tensor<4xi1>, tensor<i1>) -> tensor<i1>
    %while.x.0, %while.x.1, %while.x.2 = stablehlo.while(%carry.x.0 = %reduce.x.0, %carry.x.1 = %compare.x.0, %carry.x.2 = %x) : tensor<i1>, tensor<4xi1>, tensor<4xf32>
    cond {
      stablehlo.return %carry.x.0 : tensor<i1>
    } do {
      %exponential.x.0 = stablehlo.exponential %carry.x.2 : tensor<4xf32>
      %compare.x.1 = stablehlo.compare LT, %exponential.x.0, %constant.9.0.4xf32 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
      %and.x.0 = stablehlo.and %carry.x.1, %compare.x.1 : tensor<4xi1>
      %reduce.x.1 = stablehlo.reduce(%and.x.0 init: %constant.false.i1) applies stablehlo.or across dimensions = [0] : (tensor<4xi1>, tensor<i1>) -> tensor<i1>
      %select.x.0 = stablehlo.select %carry.x.1, %exponential.x.0, %carry.x.2 : tensor<4xi1>, tensor<4xf32>
      stablehlo.return %reduce.x.1, %and.x.0, %select.x.0 : tensor<i1>, tensor<4xi1>, tensor<4xf32>
    }
    return %while.x.2 : tensor<4xf32>
  }
}
