"""Models that are fitted to the rows out of sample: adjusted, blended and routed."""
