"""What would cost less: the changes that were tried, their savings, and the formulas and words for them."""
