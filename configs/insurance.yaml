# yaml-language-server: $schema=../schemas/config.schema.json
# A pricing review. Most policies have no claim, so a deviance ranks the models: it rewards the right mean.
extends: policy/pricing.yaml
title: Motor pricing
about:
  purpose: Choose the model for next year's risk premium.
  limitations: The data are synthetic, made by configs/generate.py. Large claims are not capped.
data:
  source:
    path: data/insurance.csv
    columns: {paid_per_year: paid / exposure}
  schema: ../schemas/insurance.yaml
  actual: paid_per_year
  weight: exposure
  weight_unit: policy-year
  key: policy
models:
  - {name: Flat rate, column: flat_rate}
  - {name: GLM, column: glm}
  - {name: Boosted, column: boosted}
baseline: GLM
segments:
  - {column: age, edges: [25, 35, 50, 65]}
  - {column: mileage, bands: 5}
  - [region, vehicle]
independent: true
