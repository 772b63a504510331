module attributes {ferrule.version = 1} {
  func.func private @scale_73c04439(%arg0: tensor<f32>, %arg1: tensor<f32>) -> tensor<f32> {
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %compare.arg0.0 = stablehlo.compare EQ, %arg0, %constant.0.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %compare.arg1.0 = stablehlo.compare EQ, %arg1, %constant.0.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %or.arg1.0 = stablehlo.or %compare.arg0.0, %compare.arg1.0 : tensor<i1>
    %multiply.arg1.0 = stablehlo.multiply %arg0, %arg1 : tensor<f32>
    %select.arg1.0 = stablehlo.select %or.arg1.0, %constant.0.0.f32, %multiply.arg1.0 : tensor<i1>, tensor<f32>
    return %select.arg1.0 : tensor<f32>
  }
  func.func @main(
    %x: tensor<f32> {ferrule.name = "x"}
  ) -> (
    tensor<f32> {ferrule.name = "result"}
  ) {
    %constant.9.0.f32 = stablehlo.constant dense<9.0> : tensor<f32>
    %compare.x.0 = stablehlo.compare LT, %x, %constant.9.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %while.x.0, %while.x.1, %while.x.2 = stablehlo.while(%carry.x.0 = %compare.x.0, %carry.x.1 = %x, %carry.x.2 = %constant.0.i64) : tensor<i1>, tensor<f32>, tensor<i64>
    cond {
      stablehlo.return %carry.x.0 : tensor<i1>
    } do {
      %exponential.x.0 = stablehlo.exponential %carry.x.1 : tensor<f32>
      %compare.x.1 = stablehlo.compare LT, %exponential.x.0, %constant.9.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.x.0 = stablehlo.add %carry.x.2, %constant.1.i64 : tensor<i64>
      stablehlo.return %compare.x.1, %exponential.x.0, %add_1.x.0 : tensor<i1>, tensor<f32>, tensor<i64>
    }
    %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
    %maximum_1.x.0 = stablehlo.maximum %while.x.2, %constant.1.i64 : tensor<i64>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %case.x.0 = "stablehlo.case"(%constant.0.i32) ({
      %convert.x.0 = stablehlo.convert %maximum_1.x.0 {ferrule.steps} : tensor<i64>
      %reshape.shape__steps.0 = stablehlo.reshape %convert.x.0 : (tensor<i64>) -> tensor<1xi64>
      %dynamic_broadcast_in_dim.x.0 = stablehlo.dynamic_broadcast_in_dim %constant.0.i32, %reshape.shape__steps.0, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<i32>, tensor<1xi64>) -> tensor<?xi32>
      %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
      %dynamic_broadcast_in_dim.x.1 = stablehlo.dynamic_broadcast_in_dim %constant.0.0.f32, %reshape.shape__steps.0, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<f32>, tensor<1xi64>) -> tensor<?xf32>
      %while.x.3, %while.x.4, %while.x.5, %while.x.6, %while.x.7 = stablehlo.while(%carry.x.3 = %constant.0.i64, %carry.x.4 = %constant.0.i64, %carry.x.5 = %x, %carry.x.6 = %dynamic_broadcast_in_dim.x.0, %carry.x.7 = %dynamic_broadcast_in_dim.x.1) : tensor<i64>, tensor<i64>, tensor<f32>, tensor<?xi32>, tensor<?xf32>
      cond {
        %compare.x.2 = stablehlo.compare LT, %carry.x.3, %convert.x.0 : (tensor<i64>, tensor<i64>) -> tensor<i1>
        stablehlo.return %compare.x.2 : tensor<i1>
      } do {
        %compare.x.3 = stablehlo.compare LT, %carry.x.4, %while.x.2 : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %convert.x.1 = stablehlo.convert %compare.x.3 : (tensor<i1>) -> tensor<i32>
        %case.x.1, %case.x.2 = "stablehlo.case"(%convert.x.1) ({
          stablehlo.return %carry.x.5, %constant.0.0.f32 : tensor<f32>, tensor<f32>
        }, {
          %exponential.x.1 = stablehlo.exponential %carry.x.5 : tensor<f32>
          stablehlo.return %exponential.x.1, %exponential.x.1 : tensor<f32>, tensor<f32>
        }) : (tensor<i32>) -> (tensor<f32>, tensor<f32>)
        %add_1.x.1 = stablehlo.add %carry.x.4, %constant.1.i64 : tensor<i64>
        %broadcast_in_dim.x.0 = stablehlo.broadcast_in_dim %convert.x.1, dims = [] : (tensor<i32>) -> tensor<1xi32>
        %dynamic_update_slice.x.0 = stablehlo.dynamic_update_slice %carry.x.6, %broadcast_in_dim.x.0, %carry.x.3 : (tensor<?xi32>, tensor<1xi32>, tensor<i64>) -> tensor<?xi32>
        %broadcast_in_dim.x.1 = stablehlo.broadcast_in_dim %case.x.2, dims = [] : (tensor<f32>) -> tensor<1xf32>
        %dynamic_update_slice.x.1 = stablehlo.dynamic_update_slice %carry.x.7, %broadcast_in_dim.x.1, %carry.x.3 : (tensor<?xf32>, tensor<1xf32>, tensor<i64>) -> tensor<?xf32>
        %add_1.x.2 = stablehlo.add %carry.x.3, %constant.1.i64 : tensor<i64>
        stablehlo.return %add_1.x.2, %add_1.x.1, %case.x.1, %dynamic_update_slice.x.0, %dynamic_update_slice.x.1 : tensor<i64>, tensor<i64>, tensor<f32>, tensor<?xi32>, tensor<?xf32>
      }
      %constant.1.0.f32 = stablehlo.constant dense<1.0> : tensor<f32>
      %while.x.8, %while.x.9 = stablehlo.while(%carry.x.8 = %constant.0.i64, %carry.x.9 = %constant.1.0.f32) : tensor<i64>, tensor<f32>
      cond {
        %compare.x.4 = stablehlo.compare LT, %carry.x.8, %convert.x.0 : (tensor<i64>, tensor<i64>) -> tensor<i1>
        stablehlo.return %compare.x.4 : tensor<i1>
      } do {
        %constant.-1.i64 = stablehlo.constant dense<-1> : tensor<i64>
        %add_-1.number__steps_1.0 = stablehlo.add %convert.x.0, %constant.-1.i64 : tensor<i64>
        %subtract.x.0 = stablehlo.subtract %add_-1.number__steps_1.0, %carry.x.8 : tensor<i64>
        %dynamic_slice.x.0 = stablehlo.dynamic_slice %while.x.6, %subtract.x.0, sizes = [1] : (tensor<?xi32>, tensor<i64>) -> tensor<1xi32>
        %reshape.x.0 = stablehlo.reshape %dynamic_slice.x.0 : (tensor<1xi32>) -> tensor<i32>
        %dynamic_slice.x.1 = stablehlo.dynamic_slice %while.x.7, %subtract.x.0, sizes = [1] : (tensor<?xf32>, tensor<i64>) -> tensor<1xf32>
        %reshape.x.1 = stablehlo.reshape %dynamic_slice.x.1 : (tensor<1xf32>) -> tensor<f32>
        %case.x.3 = "stablehlo.case"(%reshape.x.0) ({
          stablehlo.return %carry.x.9 : tensor<f32>
        }, {
          %scale.x.0 = stablehlo.composite "ferrule.scale" %carry.x.9, %reshape.x.1 {decomposition = @scale_73c04439} : (tensor<f32>, tensor<f32>) -> tensor<f32>
          stablehlo.return %scale.x.0 : tensor<f32>
        }) : (tensor<i32>) -> (tensor<f32>)
        %add_1.x.3 = stablehlo.add %carry.x.8, %constant.1.i64 : tensor<i64>
        stablehlo.return %add_1.x.3, %case.x.3 : tensor<i64>, tensor<f32>
      }
      stablehlo.return %while.x.9 : tensor<f32>
    }) : (tensor<i32>) -> (tensor<f32>)
    return %case.x.0 : tensor<f32>
  }
}
