"""What the Shifu owns: the spec, the cases, their values, and the files that hold them."""
