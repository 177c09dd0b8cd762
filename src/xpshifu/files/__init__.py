"""Plain-text files: reading, writing, merging, and saying what is wrong with one."""
