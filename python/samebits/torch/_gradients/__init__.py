"""`GradientSum`, and what it is made of."""
