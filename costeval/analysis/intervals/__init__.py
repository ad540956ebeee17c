"""How sure the comparison is: standard errors, intervals and the model confidence set."""
