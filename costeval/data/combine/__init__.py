"""Bringing rows together: joins, the long layout and sums by group, through buckets on disk."""
