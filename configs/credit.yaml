# yaml-language-server: $schema=../schemas/config.schema.json
# A decision. Two models order the loans alike, and so share an AUC, but one's probabilities run too high.
title: Loan approval
about:
  purpose: Choose the model that decides which applications are declined.
  limitations: The data are synthetic, made by configs/generate.py.
data: {source: data/credit.csv, actual: defaulted, key: loan}
models:
  - {name: Bureau score, column: bureau}
  - {name: Scorecard, column: scorecard}
  - {name: Class-weighted, column: balanced}
baseline: Bureau score
costs:
  Credit loss:
    type: decision
    under: 0.6 * amount
    over: 0.08 * amount + 100
    unit: EUR
    basis: Illustrative. A default loses 60% of the loan; declining a good loan loses its margin and its fee.
metrics: [log_loss, auc, actual_to_expected]
segments: [{column: amount, bands: 4}]
independent: true
