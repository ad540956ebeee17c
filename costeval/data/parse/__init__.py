"""The one converter from the cells of any source to numbers, dates and labels."""
