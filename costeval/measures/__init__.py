"""Cost rules and metrics. A measure takes actuals and predictions, and gives a loss for each row."""
