"""Opening a config's sources and binding the config to their columns, which gives the plan."""
