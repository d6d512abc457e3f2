"""pyinfra inventory.py deploys/k80.py"""

from gpurig import provision

provision("k80")
