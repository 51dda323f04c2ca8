"""From a config, its data and this machine to a `Plan`."""
