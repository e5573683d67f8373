"""What the execution tests share: cases, the f64 reference, the bounds and the runners."""
