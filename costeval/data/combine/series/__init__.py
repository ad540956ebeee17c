"""Backtests: each series' rows meet its history, which gives their horizons, naive forecasts and scales."""
