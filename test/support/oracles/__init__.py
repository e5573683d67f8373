"""The f64 references, and the bounds on the error against them."""
