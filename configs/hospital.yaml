# yaml-language-server: $schema=../schemas/config.schema.json
# RMSLE rewards getting ratios right, so the model fitted on log(days + 1) wins, although RMSE prefers the other.
# Its predictions add up to too little, which raises a doubt.
title: Hospital length of stay
about:
  purpose: Choose the model that tells patients how long they can expect to stay.
  limitations: The data are synthetic, made by configs/generate.py.
data:
  source: data/hospital.csv
  actual: days
  key: stay
  weight_unit: stay
models:
  - {name: Fitted on days, column: raw_fit}
  - {name: Fitted on log days, column: log_fit, holds: log1p}
metrics: [rmsle, rmse, mae, bias]
segments: ward
independent: true
