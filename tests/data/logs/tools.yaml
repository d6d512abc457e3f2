# What tools print, from public reports, and the facts in it. Model-labelled.
- url: https://github.com/fireice-uk/xmr-stak/issues/676
  facts: {driver: '384.98'}
  text: |
    Sat Dec 23 06:16:41 2017
    +-----------------------------------------------------------------------------+
    | NVIDIA-SMI 384.98                 Driver Version: 384.98                    |
    |-------------------------------+----------------------+----------------------+
    | GPU  Name        Persistence-M| Bus-Id        Disp.A | Volatile Uncorr. ECC |
    | Fan  Temp  Perf  Pwr:Usage/Cap|         Memory-Usage | GPU-Util  Compute M. |
    |===============================+======================+======================|
    |   0  GeForce GTX TIT...  Off  | 00000000:01:00.0 Off |                  N/A |
    | 22%   46C    P0    71W / 250W |      0MiB / 12205MiB |      0%      Default |
    +-------------------------------+----------------------+----------------------+
- url: https://github.com/NVIDIA/nvidia-docker/issues/809
  facts:
    gpus: ['10de:102d']
    driver: '390.77'
  text: |
    ==============NVSMI LOG==============

    Timestamp                           : Tue Aug 14 17:01:49 2018
    Driver Version                      : 390.77

    Attached GPUs                       : 1
    GPU 00000000:00:1E.0
        Product Name                    : Tesla K80
        Product Brand                   : Tesla
        Display Mode                    : Disabled
        Display Active                  : Disabled
        Persistence Mode                : Disabled
- url: https://github.com/tensorflow/tensorflow/issues/31319
  facts:
    gpus: ['10de:102d']
    driver: '410.72'
    driver_cuda: '10.0'
  text: |
    +-----------------------------------------------------------------------------+
    | NVIDIA-SMI 410.72       Driver Version: 410.72       CUDA Version: 10.0     |
    |-------------------------------+----------------------+----------------------+
    | GPU  Name        Persistence-M| Bus-Id        Disp.A | Volatile Uncorr. ECC |
    | Fan  Temp  Perf  Pwr:Usage/Cap|         Memory-Usage | GPU-Util  Compute M. |
    |===============================+======================+======================|
    |   0  Tesla K80           Off  | 00000000:00:04.0 Off |                    0 |
    | N/A   44C    P0    70W / 149W |      0MiB / 11441MiB |    100%      Default |
- url: https://github.com/bayasdev/envycontrol/issues/57
  facts: {driver: 515.65.01, driver_cuda: '11.7'}
  text: |
    +-----------------------------------------------------------------------------+
    | NVIDIA-SMI 515.65.01    Driver Version: 515.65.01    CUDA Version: 11.7     |
    |-------------------------------+----------------------+----------------------+
    | GPU  Name        Persistence-M| Bus-Id        Disp.A | Volatile Uncorr. ECC |
    | Fan  Temp  Perf  Pwr:Usage/Cap|         Memory-Usage | GPU-Util  Compute M. |
    |                               |                      |               MIG M. |
    |===============================+======================+======================|
    |   0  NVIDIA GeForce ...  Off  | 00000000:01:00.0 Off |                  N/A |
    | N/A   26C    P8    N/A /  N/A |      4MiB /  2048MiB |      0%      Default |
    |                               |                      |                  N/A |
    +-------------------------------+----------------------+----------------------+
- url: https://github.com/NVlabs/FoundationPose/issues/30
  facts: {driver: 535.104.12, driver_cuda: '12.2'}
  text: |
    Fri Apr  5 17:42:15 2024
    +---------------------------------------------------------------------------------------+
    | NVIDIA-SMI 535.104.12             Driver Version: 535.104.12   CUDA Version: 12.2     |
    |-----------------------------------------+----------------------+----------------------+
    | GPU  Name                 Persistence-M | Bus-Id        Disp.A | Volatile Uncorr. ECC |
    | Fan  Temp   Perf          Pwr:Usage/Cap |         Memory-Usage | GPU-Util  Compute M. |
    |                                         |                      |               MIG M. |
    |=========================================+======================+======================|
    |   0  NVIDIA RTX 6000 Ada Gene...    On  | 00000000:52:00.0  On |                  Off |
    | 30%   42C    P8              27W / 300W |   1674MiB / 49140MiB |      0%      Default |
    |                                         |                      |                  N/A |
- url: https://github.com/wilicc/gpu-burn/issues/141
  facts:
    gpus: ['10de:2321']
    driver: 580.95.05
    driver_cuda: '13.0'
  text: |
    Sun Dec 21 12:51:09 2025
    +-----------------------------------------------------------------------------------------+
    | NVIDIA-SMI 580.95.05              Driver Version: 580.95.05      CUDA Version: 13.0     |
    +-----------------------------------------+------------------------+----------------------+
    | GPU  Name                 Persistence-M | Bus-Id          Disp.A | Volatile Uncorr. ECC |
    | Fan  Temp   Perf          Pwr:Usage/Cap |           Memory-Usage | GPU-Util  Compute M. |
    |                                         |                        |               MIG M. |
    |=========================================+========================+======================|
    |   0  NVIDIA H100 NVL                On  |   00000000:33:00.0 Off |                    0 |
    | N/A   43C    P0             59W /  400W |       0MiB /  95830MiB |      0%      Default |
    |                                         |                        |             Disabled |
    +-----------------------------------------+------------------------+----------------------+
- url: https://github.com/shkhln/libc6-shim/issues/14
  facts: {driver: 575.64.03}
  text: |
    | NVIDIA-SMI 575.64.03              Driver Version: 575.64.03      CUDA Version: N/A      |
- url: https://github.com/HawaiiBeach/TinyNvidiaUpdateChecker/issues/263
  facts:
    gpus: ['10de:2808']
    driver: '591.86'
    driver_cuda: '13.1'
  text: |
    +-----------------------------------------------------------------------------------------+
    | NVIDIA-SMI 591.86                 Driver Version: 591.86         CUDA Version: 13.1     |
    +-----------------------------------------+------------------------+----------------------+
    | GPU  Name                  Driver-Model | Bus-Id          Disp.A | Volatile Uncorr. ECC |
    | Fan  Temp   Perf          Pwr:Usage/Cap |           Memory-Usage | GPU-Util  Compute M. |
    |                                         |                        |               MIG M. |
    |=========================================+========================+======================|
    |   0  NVIDIA GeForce RTX 4060      WDDM  |   00000000:01:00.0  On |                  N/A |
    |  0%   38C    P8            N/A  /  115W |     660MiB /   8188MiB |      3%      Default |
    |                                         |                        |                  N/A |
    +-----------------------------------------+------------------------+----------------------+
- url: https://github.com/sgl-project/sglang/issues/27487
  facts:
    gpus: ['10de:2901']
    driver: 610.43.02
    driver_cuda: '13.3'
  text: |
    Sun Jun  7 08:16:57 2026
    +-----------------------------------------------------------------------------------------+
    | NVIDIA-SMI 610.43.02              KMD Version: 610.43.02     CUDA UMD Version: 13.3     |
    +-----------------------------------------+------------------------+----------------------+
    | GPU  Name                 Persistence-M | Bus-Id          Disp.A | Volatile Uncorr. ECC |
    | Fan  Temp   Perf          Pwr:Usage/Cap |           Memory-Usage | GPU-Util  Compute M. |
    |                                         |                        |               MIG M. |
    |=========================================+========================+======================|
    |   0  NVIDIA B200                    On  |   00000000:63:00.0 Off |                    0 |
    | N/A   26C    P0            139W / 1000W |       0MiB / 183359MiB |      0%      Default |
    |                                         |                        |             Disabled |
    +-----------------------------------------+------------------------+----------------------+
- url: https://github.com/noonghunna/club-3090/pull/594
  facts:
    gpus: ['10de:2204']
  text: |
    05:00.0 VGA compatible controller [0300]: NVIDIA Corporation GA102 [GeForce RTX 3090] [10de:2204] (rev a1)
        Subsystem: Gigabyte Technology Co., Ltd GA102 [GeForce RTX 3090] [1458:4043]
        Kernel driver in use: nvidia
        Kernel modules: nvidiafb, nouveau, nvidia_drm, nvidia
    05:00.1 Audio device [0403]: NVIDIA Corporation GA102 High Definition Audio Controller [10de:1aef] (rev a1)
        Subsystem: Gigabyte Technology Co., Ltd GA102 High Definition Audio Controller [1458:4043]
        Kernel driver in use: snd_hda_intel
        Kernel modules: snd_hda_intel
- url: https://github.com/mattshma/bigdata/issues/133
  facts:
    gpus: ['10de:1db6']
  text: |
    0000:5a:00.0 3D controller: NVIDIA Corporation Device 1db6 (rev a1)
- url: https://github.com/akash-network/provider-configs/pull/90
  facts:
    gpus: ['10de:1df0']
  text: |
    3D controller: NVIDIA Corporation GV100GL [Tesla PG500-216] [10de:1df0]
- url: https://github.com/NVIDIA/open-gpu-kernel-modules/issues/935
  facts:
    gpus: ['10de:2c18']
  text: |
    NVIDIA Corporation GB203M / GN22 [GeForce RTX 5090 Max-Q / Mobile] [10de:2c18] (rev a1)
- url: https://github.com/pytorch/pytorch/issues/4546
  facts: {cuda: '10.1'}
  text: |
    nvcc: NVIDIA (R) Cuda compiler driver
    Copyright (c) 2005-2019 NVIDIA Corporation
    Built on Fri_Feb__8_19:08:17_PST_2019
    Cuda compilation tools, release 10.1, V10.1.105
- url: https://github.com/Azure/azhpc-images/issues/343
  facts: {cuda: '12.4'}
  text: |
    nvcc: NVIDIA (R) Cuda compiler driver
    Copyright (c) 2005-2024 NVIDIA Corporation
    Built on Thu_Mar_28_02:18:24_PDT_2024
    Cuda compilation tools, release 12.4, V12.4.131
    Build cuda_12.4.r12.4/compiler.34097967_0
- url: https://github.com/linux-surface/linux-surface/issues/573
  facts: {driver: 460.91.03, kernel: 5.11.0-36-generic}
  text: |
    nvidia, 460.91.03, 5.11.0-36-generic, x86_64: installed
- url: https://github.com/morrownr/rtl8852bu/issues/7
  facts: {driver: 535.86.05, kernel: 6.5.0-060500rc5-generic}
  text: |
    nvidia/535.86.05, 6.5.0-060500rc5-generic, x86_64: installed
    rtl8852bu/1.19.3, 6.5.0-060500rc5-generic, x86_64: installed
- url: https://github.com/pytorch/pytorch/issues/131312
  facts: {driver: 550.90.07, modules: proprietary}
  text: |
    NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.90.07  Fri May 31 09:35:42 UTC 2024
    GCC version:  gcc version 12.3.0 (Ubuntu 12.3.0-1ubuntu1~22.04)
- url: https://github.com/nix-community/nixGL/issues/186
  facts: {driver: 565.57.01, modules: open}
  text: |
    NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  565.57.01  Release Build  (builder@host)  Thu Oct 10 12:15:00 UTC 2024
    GCC version:  gcc version 13.3.0 (Ubuntu 13.3.0-6ubuntu2~24.04)
- url: https://github.com/nix-community/nixGL/issues/121
  facts: {driver: 525.60.11, modules: open}
  text: |
    NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  525.60.11  Release Build  (builder@host)
    GCC version:  gcc version 12.2.0 (GCC)
- url: https://github.com/negativo17/nvidia-driver/issues/158
  facts:
    gpus: ['10de:1d01']
    modules: open
  text: |
    kernel: NVRM: The NVIDIA GPU 0000:09:00.0 (PCI ID: 10de:1d01)
                 NVRM: installed in this system is not supported by open
                 NVRM: nvidia.ko because it does not include the required GPU
                 NVRM: System Processor (GSP).
