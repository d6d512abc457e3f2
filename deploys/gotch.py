"""pyinfra inventory.py deploys/gotch.py"""

from gpurig import provision

provision("gotch")
