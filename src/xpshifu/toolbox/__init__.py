"""A toolbox: a folder of functions that a model can call. Nothing here imports or runs one."""
