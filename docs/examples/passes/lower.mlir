// One small norm, to try the lowerings on.
!x = tensor<4x768xf32>

func.func @main(%x: !x) -> !x {
  %y = norm.rms_norm %x : (!x) -> !x
  return %y : !x
}
