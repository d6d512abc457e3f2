"""pyinfra inventory.py deploys/gtx770.py"""

from gpurig import provision

provision("gtx770")
