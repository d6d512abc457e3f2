"""pyinfra inventory.py deploys/gt710-community.py"""

from gpurig import provision

provision("gt710-community")
