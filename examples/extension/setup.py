"""A small torch extension, which like most builds its kernels only if it sees a card or is told to."""

import os

import torch
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension, CUDAExtension

if torch.cuda.is_available() or os.environ.get("FORCE_CUDA") == "1":
    extension = CUDAExtension("triple", ["triple.cpp", "kernel.cu"], define_macros=[("WITH_CUDA", None)])
else:
    extension = CppExtension("triple", ["triple.cpp"])

setup(name="triple", version="1.0", ext_modules=[extension], cmdclass={"build_ext": BuildExtension})
