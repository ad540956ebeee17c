# yaml-language-server: $schema=../schemas/config.schema.json
# Costs that differ by product, looked up in a second table. The most accurate forecast is not the cheapest, and the
# cheapest can be made cheaper still.
title: Bakery demand, first half of 2026
about:
  purpose: Choose the forecast that sets each day's baking.
  limitations: The data are synthetic, made by configs/generate.py.
data:
  source: data/demand.csv
  schema: ../schemas/demand.yaml
  actual: demand
  key: [day, product]
  join: {source: data/products.csv, key: product}
models:
  - {name: Same day last week, column: last_week}
  - {name: Mean model, column: mean_model}
  - {name: Quantile model, column: quantile_model}
costs:
  Stock cost:
    type: linear
    under: price - unit_cost
    over: unit_cost - salvage
    unit: EUR
    basis: A unit short loses its margin. A unit left over loses its cost, less what it can be sold for.
metrics: [mae, bias]
summary: total
baseline: Mean model
segments: product
time: day
gates:
  - {check: among_best, model: Quantile model}
  - {check: change, model: Quantile model, at_most: 10%}
outputs: [html, csv, xlsx, ledger]
