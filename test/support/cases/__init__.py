"""Cases: one op with its data, drawn at random or made to be hard."""
