"""The things that a tally keeps. Each is worked out for one part, and merges with the next part's."""
