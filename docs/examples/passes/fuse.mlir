// A layer norm between an add and a sigmoid.
!x = tensor<4x768xf32>

func.func @main(%x: !x, %stream: !x) -> !x {
  %sum = tosa.add %x, %stream : (!x, !x) -> !x
  %h = norm.layer_norm %sum : (!x) -> !x
  %y = tosa.sigmoid %h : (!x) -> !x
  return %y : !x
}
