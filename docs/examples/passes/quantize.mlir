!floats = tensor<4x768xf32>

func.func @main(%x: !floats) -> tensor<4x768xi8> {
  %scale = arith.constant dense<0.05> : !floats
  %least = arith.constant dense<-128.0> : !floats
  %most = arith.constant dense<127.0> : !floats
  %y = norm.rms_norm %x : (!floats) -> !floats
  %steps = arith.divf %y, %scale : !floats
  %whole = math.roundeven %steps : !floats
  %above = arith.maximumf %whole, %least : !floats
  %within = arith.minimumf %above, %most : !floats
  %q = arith.fptosi %within : !floats to tensor<4x768xi8>
  return %q : tensor<4x768xi8>
}
