"""The tables and chart descriptions of the report, each worked out from what the run found."""
