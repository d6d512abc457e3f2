"""The smoke tests that run on a host. Standard library only, Python 3.6 and later."""
