"""pyinfra inventory.py deploys/djl.py"""

from gpurig import provision

provision("djl")
