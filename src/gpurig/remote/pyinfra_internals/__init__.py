"""Fit gpurig's host key checks, passwords and limits into pyinfra.

Every use of what pyinfra and paramiko do not promise is in this folder. tests/remote/test_pyinfra_internals.py has a
test of each, so that a new release of either fails by name.
"""
