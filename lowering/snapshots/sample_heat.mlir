module attributes {ferrule.version = 1} {
  func.func @main(
    %plate: tensor<6x6xf32> {ferrule.name = "plate"},
    %heater: tensor<6x6xi1> {ferrule.name = "heater"}
  ) -> (
    tensor<6x6xf32> {ferrule.name = "result"}
  ) {
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %while.heater.0, %while.plate.0 = stablehlo.while(%carry.heater.0 = %constant.0.i64, %carry.plate.0 = %plate) : tensor<i64>, tensor<6x6xf32>
    cond {
      %constant.400.i64 = stablehlo.constant dense<400> : tensor<i64>
      %compare.heater.0 = stablehlo.compare LT, %carry.heater.0, %constant.400.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.heater.0 : tensor<i1>
    } do {
      %slice.plate.0 = stablehlo.slice %carry.plate.0 [1:5, 1:5] : (tensor<6x6xf32>) -> tensor<4x4xf32>
      %slice.plate.1 = stablehlo.slice %carry.plate.0 [0:4, 1:5] : (tensor<6x6xf32>) -> tensor<4x4xf32>
      %slice.plate.2 = stablehlo.slice %carry.plate.0 [2:6, 1:5] : (tensor<6x6xf32>) -> tensor<4x4xf32>
      %add.plate.0 = stablehlo.add %slice.plate.1, %slice.plate.2 : tensor<4x4xf32>
      %slice.plate.3 = stablehlo.slice %carry.plate.0 [1:5, 0:4] : (tensor<6x6xf32>) -> tensor<4x4xf32>
      %add.plate.1 = stablehlo.add %add.plate.0, %slice.plate.3 : tensor<4x4xf32>
      %slice.plate.4 = stablehlo.slice %carry.plate.0 [1:5, 2:6] : (tensor<6x6xf32>) -> tensor<4x4xf32>
      %add.plate.2 = stablehlo.add %add.plate.1, %slice.plate.4 : tensor<4x4xf32>
      %constant.4.0.4x4xf32 = stablehlo.constant dense<4.0> : tensor<4x4xf32>
      %multiply_4.plate.0 = stablehlo.multiply %constant.4.0.4x4xf32, %slice.plate.0 : tensor<4x4xf32>
      %subtract.plate.0 = stablehlo.subtract %add.plate.2, %multiply_4.plate.0 : tensor<4x4xf32>
      %constant.0.2.4x4xf32 = stablehlo.constant dense<0.2> : tensor<4x4xf32>
      %multiply_0_2.plate.0 = stablehlo.multiply %constant.0.2.4x4xf32, %subtract.plate.0 : tensor<4x4xf32>
      %add.plate.3 = stablehlo.add %slice.plate.0, %multiply_0_2.plate.0 : tensor<4x4xf32>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %dynamic_update_slice.plate.0 = stablehlo.dynamic_update_slice %carry.plate.0, %add.plate.3, %constant.1.i64, %constant.1.i64 : (tensor<6x6xf32>, tensor<4x4xf32>, tensor<i64>, tensor<i64>) -> tensor<6x6xf32>
      %slice.plate.5 = stablehlo.slice %dynamic_update_slice.plate.0 [0:6, 1:2] : (tensor<6x6xf32>) -> tensor<6x1xf32>
      %dynamic_update_slice.plate.1 = stablehlo.dynamic_update_slice %dynamic_update_slice.plate.0, %slice.plate.5, %constant.0.i64, %constant.0.i64 : (tensor<6x6xf32>, tensor<6x1xf32>, tensor<i64>, tensor<i64>) -> tensor<6x6xf32>
      %slice.plate.6 = stablehlo.slice %dynamic_update_slice.plate.1 [0:6, 4:5] : (tensor<6x6xf32>) -> tensor<6x1xf32>
      %constant.5.i64 = stablehlo.constant dense<5> : tensor<i64>
      %dynamic_update_slice.plate.2 = stablehlo.dynamic_update_slice %dynamic_update_slice.plate.1, %slice.plate.6, %constant.0.i64, %constant.5.i64 : (tensor<6x6xf32>, tensor<6x1xf32>, tensor<i64>, tensor<i64>) -> tensor<6x6xf32>
      %constant.100.0.6x6xf32 = stablehlo.constant dense<100.0> : tensor<6x6xf32>
      %select.plate.0 = stablehlo.select %heater, %constant.100.0.6x6xf32, %dynamic_update_slice.plate.2 : tensor<6x6xi1>, tensor<6x6xf32>
      %add_1.heater.0 = stablehlo.add %carry.heater.0, %constant.1.i64 : tensor<i64>
      stablehlo.return %add_1.heater.0, %select.plate.0 : tensor<i64>, tensor<6x6xf32>
    }
    return %while.plate.0 : tensor<6x6xf32>
  }
}
