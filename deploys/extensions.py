"""pyinfra inventory.py deploys/extensions.py"""

from gpurig import provision

provision("extensions")
