"""pyinfra inventory.py deploys/rtx5090.py"""

from gpurig import provision

provision("rtx5090")
