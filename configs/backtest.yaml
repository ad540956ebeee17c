# yaml-language-server: $schema=../schemas/config.schema.json
# A rolling backtest with quantiles. One forecast is used in two ways, and the less accurate way is cheaper.
title: Parcels by depot, a week ahead
about:
  purpose: Choose the number that each depot staffs for.
  limitations: The data are synthetic, made by configs/generate.py.
data:
  source: data/parcels_backtest.csv
  history: data/parcels.csv
  actual: parcels
  key: [depot, cutoff, day]
  series: depot
  origin: cutoff
  season: 7
time: day
models:
  - {name: Last week, naive: seasonal}
  - {name: Median, quantiles: &levels {0.1: q10, 0.5: q50, 0.9: q90}}
  - {name: Staffing quantile, quantiles: *levels, point: cost}
costs:
  Staffing:
    type: linear
    under: 3
    over: 0.75
    unit: EUR
    basis: A parcel too many is sorted on overtime. A parcel too few leaves paid time idle.
metrics: [mase, rmsse]
baseline: Last week
segments: [horizon, depot]
