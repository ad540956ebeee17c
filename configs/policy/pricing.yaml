# A base that several projects can extend, so that the committee's measures and limits are agreed once.
metrics: [tweedie_deviance(1.5), actual_to_expected, gini]
gates:
  - {check: excluded, at_most: 1%}
