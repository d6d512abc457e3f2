# Lines that programs printed, from public reports, with the address where it is known.
# Model-labelled: a language model read each report for its cause; no person has reviewed them.
# `first: false` marks a text that does not decide its cause.
- id: djl-cudart
  url: https://github.com/deepjavalibrary/djl/issues/1512
  cause: library-not-found
  text: |
    Exception in thread "main" ai.djl.engine.EngineException:
    Could not run 'aten::empty_strided' with arguments from the 'CUDA' backend.
- id: extension-without-gpu
  url: https://github.com/facebookresearch/maskrcnn-benchmark/issues/167
  cause: extension-without-cuda
  text: |
    RuntimeError: Not compiled with GPU support(nms at ./maskrcnn_benchmakr/csrc/nms.h:22)
    PyTorch version: 1.0.0.dev20181116
    CUDA used to build PyTorch: 9.0.176
    Is CUDA available: Yes
    GPU models and configuration: GPU 0: GeForce GTX 850M
    Nvidia driver version: 410.73
- id: gotch-libtorch
  cause: library-not-found
  text: |
    gotch.CUDA.IsAvailable() false
- id: gt710-torch
  cause: arch-not-in-build
  text: |
    NVIDIA GeForce GT 710 with CUDA capability sm_35 is not compatible with the current PyTorch installation.
    The current PyTorch install supports CUDA capabilities sm_37 sm_50 sm_60 sm_70 sm_75.
    RuntimeError: CUDA error: no kernel image is available for execution on the device
    | NVIDIA-SMI 470.86 Driver Version: 470.86 CUDA Version: 11.4 |
- id: gtx770-tensorflow
  cause: arch-not-in-build
  text: |
    TensorFlow version: 2.6.2
    2021-11-16 10:45:04.371930: I tensorflow/stream_executor/cuda/cuda_gpu_executor.cc:937] successful NUMA node read from SysFS had negative value (-1), but there must be at least one NUMA node, so returning NUMA node zero
    2021-11-16 10:45:04.378283: I tensorflow/core/common_runtime/gpu/gpu_device.cc:1885] Ignoring visible gpu device (device: 0, name: GeForce GTX 770, pci bus id: 0000:27:00.0, compute capability: 3.0) with Cuda compute capability 3.0. The minimum required Cuda capability is 3.5.
- id: gtx770-gcc
  cause: gcc-too-new
  text: |
    /usr/local/cuda-10.2/bin/../targets/x86_64-linux/include/crt/host_config.h:138:2: error: #error -- unsupported GNU version! gcc versions later than 8 are not supported!
- id: gtx770-numpy
  cause: numpy-abi
  text: |
    RuntimeError: module compiled against API version 0xe but this version of numpy is 0xd
- id: k40c-torch131
  cause: arch-not-in-build
  text: |
    RuntimeError: parallel_for failed: cudaErrorNoKernelImageForDevice: no kernel image is available for execution on the device
- id: gtx1060-torch214-cu130
  cause: arch-not-in-build
  text: |
    Found GPU0 NVIDIA GeForce GTX 1060 6GB which is of compute capability (CC) 6.1. Your installed torch==2.14.0+cu130 does not include kernels for this GPU.
    torch.AcceleratorError: CUDA error: no kernel image is available for execution on the device
- id: rtx5090-torch251-cu121
  cause: arch-not-in-build
  text: |
    NVIDIA GeForce RTX 5090 with CUDA capability sm_120 is not compatible with the current PyTorch installation
    RuntimeError: CUDA error: no kernel image is available for execution on the device
- id: driver470-torch21-cu121
  cause: driver-too-old
  text: |
    /opt/venv/lib/python3.11/site-packages/torch/cuda/__init__.py:138: UserWarning: CUDA initialization: The NVIDIA driver on your system is too old (found version 11040). Please update your GPU driver by downloading and installing a new version from the URL: http://www.nvidia.com/Download/index.aspx Alternatively, go to: https://pytorch.org/ to install a PyTorch version that has been compiled with your version of the CUDA driver. (Triggered internally at ../c10/cuda/CUDAFunctions.cpp:108.)
- id: k80-driver510
  cause: driver-dropped-gpu
  text: |
    NVRM: The NVIDIA Tesla K80 GPU installed in this system is
    NVRM:  supported through the NVIDIA 470.xx Legacy drivers. Please
    NVRM:  visit http://www.nvidia.com/object/unix.html for more
    NVRM:  information.  The 510.47.03 NVIDIA driver will ignore
    NVRM:  this GPU.  Continuing probe...
    NVRM: No NVIDIA GPU found.
- id: gb10-proprietary-module
  cause: open-module-required
  first: false
  text: |
    NVRM: GPU at PCI:000f:01:00: GPU-00000000-0000-0000-0000-000000000000
    NVRM: Xid (PCI:000f:01:00): 169, fd8cd000 94000000
    NVRM: GPU 000f:01:00.0: RmInitAdapter failed! (0x62:0x1a:2631)
- id: cuda117-gcc12
  cause: gcc-too-new
  text: |
    CMake Error at /usr/share/cmake/Modules/CMakeDetermineCUDACompiler.cmake:311 (message):
      CMAKE_CUDA_ARCHITECTURES must be valid if set.
    error: #error -- unsupported GNU version! gcc versions later than 11 are not supported! The nvcc flag '-allow-unsupported-compiler'
- id: rtx3090-hardcoded-compute30
  cause: toolkit-lacks-arch
  text: |
    nvcc fatal   : Unsupported gpu architecture 'compute_30'
- id: nvml-mismatch-unattended
  cause: driver-library-mismatch
  text: |
    Failed to initialize NVML: Driver/library version mismatch
- id: azure-secure-boot-mok
  cause: secure-boot
  first: false
  text: |
    NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver. Make sure that the latest NVIDIA driver is installed and running.
- id: ubuntu2604-nova-core
  cause: nouveau-loaded
  text: |
    ERROR: Unable to load the kernel module 'nvidia.ko'.
    -> Kernel module load error: No such device
    [  201.910514] NVRM: GPU 0000:01:00.0 is already bound to NovaCore.
    [  201.913648] NVRM: No NVIDIA devices probed.
- id: dkms-gcc-older-than-kernel
  cause: module-not-built
  text: |
    warning: the compiler differs from the one used to build the kernel
      The kernel was built by: gcc (Ubuntu 11.3.0-1ubuntu1~22.04.1) 11.3.0
      You are using:           gcc (Ubuntu 9.5.0-1ubuntu1~22.04) 9.5.0
    gcc: error: unrecognized command line option '-mharden-sls=all'
    make[2]: *** [scripts/Makefile.build:297: /var/lib/dkms/nvidia/525.125.06/build/nvidia/nv.o] Error 1
- id: a100-stub-libcuda
  cause: library-shadowed
  text: |
    Call to cuInit results in UNKNOWN_CUDA_ERROR
    AttributeError: /opt/cuda-12.1/lib64/stubs/libcuda.so: undefined symbol: _undef
- id: error802-no-fabric-manager
  cause: fabric-manager
  text: |
    Error 802: system not yet initialized
- id: debian13-sha1-key
  cause: repo-key
  text: |
    Signing key on EB693B3035CD5710E231E123A4B469963BF863CC is not bound:
      No binding signature at time 2026-01-29T20:38:07Z
      because: Policy rejected non-revocation signature (PositiveCertification) requiring second pre-image resistance
      because: SHA1 is not considered secure since 2026-02-01T00:00:00Z
  url: https://github.com/claytono/infra/issues/1334
- id: rtx4090-oom
  cause: not-a-stack-problem
  text: |
    torch.cuda.OutOfMemoryError: CUDA out of memory. Tried to allocate 68.00 MiB (GPU 0; 23.65 GiB total capacity; 22.68 GiB already allocated; 41.31 MiB free; 23.14 GiB reserved in total by PyTorch) If reserved memory is >> allocated memory try setting max_split_size_mb to avoid fragmentation.  See documentation for Memory Management and PYTORCH_CUDA_ALLOC_CONF
- id: rtx4090-nvrtc-cu117
  cause: arch-not-in-build
  text: |
    nvrtc: error: invalid value for --gpu-architecture (-arch)
- id: cudnn-init-was-oom
  cause: not-a-stack-problem
  text: |
    CUDNN_STATUS_NOT_INITIALIZED
- id: gt1030-open
  url: https://github.com/negativo17/nvidia-driver/issues/158
  cause: open-module-unsupported
  text: |
    kernel: NVRM: The NVIDIA GPU 0000:09:00.0 (PCI ID: 10de:1d01)
                 NVRM: installed in this system is not supported by open
                 NVRM: nvidia.ko because it does not include the required GPU
                 NVRM: System Processor (GSP).
