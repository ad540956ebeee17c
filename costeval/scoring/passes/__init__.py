"""The passes over the parts that some jobs need before they can be tallied."""
