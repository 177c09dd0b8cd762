"""What belongs to the user and to no task: the config, the keys, and where they live."""
