"""The types that the steps hand each other: the plan, parts, column ids, cell errors and row counts."""
