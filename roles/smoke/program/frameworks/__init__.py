"""One module for each framework, named as it is imported.

A module has `cpu()`, and `gpu()` if it has work for a card, which is then the only one visible. Both
return one line on what they saw, or raise. They import the framework themselves, because the host's own
Python loads these modules too.
"""
