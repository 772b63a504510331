module attributes {ferrule.version = 1} {
  func.func private @normal_cdf_07c27fec(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
    %abs.arg0.0 = stablehlo.abs %arg0 : tensor<2x3xf32>
    %constant.40.0.2x3xf32 = stablehlo.constant dense<40.0> : tensor<2x3xf32>
    %minimum_40.arg0.0 = stablehlo.minimum %abs.arg0.0, %constant.40.0.2x3xf32 : tensor<2x3xf32>
    %constant.4.0.2x3xf32 = stablehlo.constant dense<4.0> : tensor<2x3xf32>
    %subtract_4.arg0.0 = stablehlo.subtract %minimum_40.arg0.0, %constant.4.0.2x3xf32 : tensor<2x3xf32>
    %add_4.arg0.0 = stablehlo.add %minimum_40.arg0.0, %constant.4.0.2x3xf32 : tensor<2x3xf32>
    %divide.arg0.0 = stablehlo.divide %subtract_4.arg0.0, %add_4.arg0.0 : tensor<2x3xf32>
    %constant.-7.277517e-05.2x3xf32 = stablehlo.constant dense<-7.277517e-05> : tensor<2x3xf32>
    %multiply_-7_277517e-05.arg0.0 = stablehlo.multiply %constant.-7.277517e-05.2x3xf32, %divide.arg0.0 : tensor<2x3xf32>
    %constant.-6.30871e-05.2x3xf32 = stablehlo.constant dense<-6.30871e-05> : tensor<2x3xf32>
    %add_-6_30871e-05.arg0.0 = stablehlo.add %multiply_-7_277517e-05.arg0.0, %constant.-6.30871e-05.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.0 = stablehlo.multiply %add_-6_30871e-05.arg0.0, %divide.arg0.0 : tensor<2x3xf32>
    %constant.0.0006911064.2x3xf32 = stablehlo.constant dense<0.0006911064> : tensor<2x3xf32>
    %add_0_0006911064.arg0.0 = stablehlo.add %multiply.arg0.0, %constant.0.0006911064.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.1 = stablehlo.multiply %add_0_0006911064.arg0.0, %divide.arg0.0 : tensor<2x3xf32>
    %constant.-0.0003042096.2x3xf32 = stablehlo.constant dense<-0.0003042096> : tensor<2x3xf32>
    %add_-0_0003042096.arg0.0 = stablehlo.add %multiply.arg0.1, %constant.-0.0003042096.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.2 = stablehlo.multiply %add_-0_0003042096.arg0.0, %divide.arg0.0 : tensor<2x3xf32>
    %constant.-0.005004058.2x3xf32 = stablehlo.constant dense<-0.005004058> : tensor<2x3xf32>
    %add_-0_005004058.arg0.0 = stablehlo.add %multiply.arg0.2, %constant.-0.005004058.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.3 = stablehlo.multiply %add_-0_005004058.arg0.0, %divide.arg0.0 : tensor<2x3xf32>
    %constant.0.017940944.2x3xf32 = stablehlo.constant dense<0.017940944> : tensor<2x3xf32>
    %add_0_017940944.arg0.0 = stablehlo.add %multiply.arg0.3, %constant.0.017940944.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.4 = stablehlo.multiply %add_0_017940944.arg0.0, %divide.arg0.0 : tensor<2x3xf32>
    %constant.-0.032196973.2x3xf32 = stablehlo.constant dense<-0.032196973> : tensor<2x3xf32>
    %add_-0_032196973.arg0.0 = stablehlo.add %multiply.arg0.4, %constant.-0.032196973.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.5 = stablehlo.multiply %add_-0_032196973.arg0.0, %divide.arg0.0 : tensor<2x3xf32>
    %constant.0.028599866.2x3xf32 = stablehlo.constant dense<0.028599866> : tensor<2x3xf32>
    %add_0_028599866.arg0.0 = stablehlo.add %multiply.arg0.5, %constant.0.028599866.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.6 = stablehlo.multiply %add_0_028599866.arg0.0, %divide.arg0.0 : tensor<2x3xf32>
    %constant.0.013999537.2x3xf32 = stablehlo.constant dense<0.013999537> : tensor<2x3xf32>
    %add_0_013999537.arg0.0 = stablehlo.add %multiply.arg0.6, %constant.0.013999537.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.7 = stablehlo.multiply %add_0_013999537.arg0.0, %divide.arg0.0 : tensor<2x3xf32>
    %constant.-0.09670346.2x3xf32 = stablehlo.constant dense<-0.09670346> : tensor<2x3xf32>
    %add_-0_09670346.arg0.0 = stablehlo.add %multiply.arg0.7, %constant.-0.09670346.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.8 = stablehlo.multiply %add_-0_09670346.arg0.0, %divide.arg0.0 : tensor<2x3xf32>
    %constant.0.4720532.2x3xf32 = stablehlo.constant dense<0.4720532> : tensor<2x3xf32>
    %add_0_4720532.arg0.0 = stablehlo.add %multiply.arg0.8, %constant.0.4720532.2x3xf32 : tensor<2x3xf32>
    %constant.1.0.2x3xf32 = stablehlo.constant dense<1.0> : tensor<2x3xf32>
    %add_1.arg0.0 = stablehlo.add %constant.1.0.2x3xf32, %minimum_40.arg0.0 : tensor<2x3xf32>
    %divide.arg0.1 = stablehlo.divide %add_0_4720532.arg0.0, %add_1.arg0.0 : tensor<2x3xf32>
    %bitcast_convert.arg0.0 = stablehlo.bitcast_convert %minimum_40.arg0.0 : (tensor<2x3xf32>) -> tensor<2x3xi32>
    %constant.-4096.2x3xi32 = stablehlo.constant dense<-4096> : tensor<2x3xi32>
    %and_-4096.arg0.0 = stablehlo.and %bitcast_convert.arg0.0, %constant.-4096.2x3xi32 : tensor<2x3xi32>
    %bitcast_convert.arg0.1 = stablehlo.bitcast_convert %and_-4096.arg0.0 : (tensor<2x3xi32>) -> tensor<2x3xf32>
    %multiply.arg0.9 = stablehlo.multiply %bitcast_convert.arg0.1, %bitcast_convert.arg0.1 : tensor<2x3xf32>
    %constant.-0.5.2x3xf32 = stablehlo.constant dense<-0.5> : tensor<2x3xf32>
    %multiply_-0_5.arg0.0 = stablehlo.multiply %constant.-0.5.2x3xf32, %multiply.arg0.9 : tensor<2x3xf32>
    %exponential.arg0.0 = stablehlo.exponential %multiply_-0_5.arg0.0 : tensor<2x3xf32>
    %subtract.arg0.0 = stablehlo.subtract %minimum_40.arg0.0, %bitcast_convert.arg0.1 : tensor<2x3xf32>
    %abs.arg0.1 = stablehlo.abs %subtract.arg0.0 : tensor<2x3xf32>
    %bitcast_convert.arg0.2 = stablehlo.bitcast_convert %abs.arg0.1 : (tensor<2x3xf32>) -> tensor<2x3xi32>
    %constant.0.2x3xi32 = stablehlo.constant dense<0> : tensor<2x3xi32>
    %compare.arg0.0 = stablehlo.compare LT, %bitcast_convert.arg0.2, %constant.0.2x3xi32 : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi1>
    %bitcast_convert.arg0.3 = stablehlo.bitcast_convert %subtract.arg0.0 : (tensor<2x3xf32>) -> tensor<2x3xi32>
    %compare.arg0.1 = stablehlo.compare LT, %bitcast_convert.arg0.3, %constant.0.2x3xi32 : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi1>
    %compare.arg0.2 = stablehlo.compare EQ, %compare.arg0.0, %compare.arg0.1 : (tensor<2x3xi1>, tensor<2x3xi1>) -> tensor<2x3xi1>
    %negate.arg0.0 = stablehlo.negate %abs.arg0.1 : tensor<2x3xf32>
    %select.arg0.0 = stablehlo.select %compare.arg0.2, %abs.arg0.1, %negate.arg0.0 : tensor<2x3xi1>, tensor<2x3xf32>
    %add.arg0.0 = stablehlo.add %minimum_40.arg0.0, %bitcast_convert.arg0.1 : tensor<2x3xf32>
    %multiply.arg0.10 = stablehlo.multiply %select.arg0.0, %add.arg0.0 : tensor<2x3xf32>
    %multiply_-0_5.arg0.1 = stablehlo.multiply %constant.-0.5.2x3xf32, %multiply.arg0.10 : tensor<2x3xf32>
    %exponential_minus_one.arg0.0 = stablehlo.exponential_minus_one %multiply_-0_5.arg0.1 : tensor<2x3xf32>
    %multiply.arg0.11 = stablehlo.multiply %exponential.arg0.0, %exponential_minus_one.arg0.0 : tensor<2x3xf32>
    %add.arg0.1 = stablehlo.add %exponential.arg0.0, %multiply.arg0.11 : tensor<2x3xf32>
    %multiply.arg0.12 = stablehlo.multiply %divide.arg0.1, %add.arg0.1 : tensor<2x3xf32>
    %constant.0.0.2x3xf32 = stablehlo.constant dense<0.0> : tensor<2x3xf32>
    %compare.arg0.3 = stablehlo.compare GT, %arg0, %constant.0.0.2x3xf32 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %subtract_1.arg0.0 = stablehlo.subtract %constant.1.0.2x3xf32, %multiply.arg0.12 : tensor<2x3xf32>
    %select.arg0.1 = stablehlo.select %compare.arg0.3, %subtract_1.arg0.0, %multiply.arg0.12 : tensor<2x3xi1>, tensor<2x3xf32>
    return %select.arg0.1 : tensor<2x3xf32>
  }
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %normal_cdf.x.0 = stablehlo.composite "ferrule.normal_cdf" %x {decomposition = @normal_cdf_07c27fec} : (tensor<2x3xf32>) -> tensor<2x3xf32>
    %constant.0xFF800000.2x3xf32 = stablehlo.constant dense<0xFF800000> : tensor<2x3xf32>
    %compare.x.0 = stablehlo.compare EQ, %x, %constant.0xFF800000.2x3xf32 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %multiply.x.0 = stablehlo.multiply %x, %normal_cdf.x.0 : tensor<2x3xf32>
    %constant.0.0.2x3xf32 = stablehlo.constant dense<0.0> : tensor<2x3xf32>
    %select.x.0 = stablehlo.select %compare.x.0, %constant.0.0.2x3xf32, %multiply.x.0 : tensor<2x3xi1>, tensor<2x3xf32>
    return %select.x.0 : tensor<2x3xf32>
  }
}
