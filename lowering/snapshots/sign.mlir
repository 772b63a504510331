module attributes {ferrule.version = 1} {
  func.func private @sign_07c27fec(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
    %constant.0.0.2x3xf32 = stablehlo.constant dense<0.0> : tensor<2x3xf32>
    %compare.arg0.0 = stablehlo.compare GT, %arg0, %constant.0.0.2x3xf32 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %compare.arg0.1 = stablehlo.compare LT, %arg0, %constant.0.0.2x3xf32 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %abs.arg0.0 = stablehlo.abs %arg0 : tensor<2x3xf32>
    %constant.-1.0.2x3xf32 = stablehlo.constant dense<-1.0> : tensor<2x3xf32>
    %select.arg0.0 = stablehlo.select %compare.arg0.1, %constant.-1.0.2x3xf32, %abs.arg0.0 : tensor<2x3xi1>, tensor<2x3xf32>
    %constant.1.0.2x3xf32 = stablehlo.constant dense<1.0> : tensor<2x3xf32>
    %select.arg0.1 = stablehlo.select %compare.arg0.0, %constant.1.0.2x3xf32, %select.arg0.0 : tensor<2x3xi1>, tensor<2x3xf32>
    return %select.arg0.1 : tensor<2x3xf32>
  }
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %sign.x.0 = stablehlo.composite "ferrule.sign" %x {decomposition = @sign_07c27fec} : (tensor<2x3xf32>) -> tensor<2x3xf32>
    return %sign.x.0 : tensor<2x3xf32>
  }
}
