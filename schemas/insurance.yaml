# A pandera schema for configs/data/insurance.csv.
schema_type: dataframe
columns:
  policy:
    dtype: str
    checks: {str_matches: 'P-\d{5}'}
  region:
    dtype: str
    checks: {isin: [City, Coast, Hills, Plains]}
  exposure:
    dtype: float64
    checks: {greater_than: 0}
  paid:
    dtype: float64
    checks: {greater_than_or_equal_to: 0}
