module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %slice.x.0 = stablehlo.slice %x [0:1, 0:1] : (tensor<2x3xf32>) -> tensor<1x1xf32>
    %reshape.x.0 = stablehlo.reshape %slice.x.0 : (tensor<1x1xf32>) -> tensor<f32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %compare.x.0 = stablehlo.compare GT, %reshape.x.0, %constant.0.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %convert.x.0 = stablehlo.convert %compare.x.0 : (tensor<i1>) -> tensor<i32>
    %case.x.0 = "stablehlo.case"(%convert.x.0) ({
      %cosine.x.0 = stablehlo.cosine %x : tensor<2x3xf32>
      stablehlo.return %cosine.x.0 : tensor<2x3xf32>
    }, {
      %sine.x.0 = stablehlo.sine %x : tensor<2x3xf32>
      stablehlo.return %sine.x.0 : tensor<2x3xf32>
    }) : (tensor<i32>) -> (tensor<2x3xf32>)
    return %case.x.0 : tensor<2x3xf32>
  }
}
