"""One reader for each kind of source. A reader finds the table and cuts it up; it interprets no cell."""
