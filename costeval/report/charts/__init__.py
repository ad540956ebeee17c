"""Charts: typed descriptions of what to show, and their layout for the templates that write the SVG."""
