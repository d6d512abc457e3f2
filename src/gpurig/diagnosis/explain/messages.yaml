# What `gpurig explain` knows. docs/explain.md describes the format.
#
# Only a phrase's letters and digits count. %d is a version or nothing, %s a short gap, and (a|b) a choice.
# Each phrase is followed by its source: a GitHub issue, a repository's file, a file of a release,
# or a report in tests/data/logs/reports.yaml.
# Which causes a message has is model-labelled: a language model judged it, and no person has reviewed it.

# From the lowest layer up.
causes:
  open-module-required:
    means: This card works only with NVIDIA's open kernel modules.
    test: "`modinfo -F license nvidia` prints NVIDIA, and the card is a Blackwell or newer."
    fix: Install the open modules of the same driver (nvidia-open, or nvidia-driver-NNN-open), and reboot.
    ruled_out_by: [UNIX Open Kernel Module]
  open-module-unsupported:
    means: The open kernel modules do not support this card; they need Turing or newer.
    test: "`modinfo -F license nvidia` prints Dual MIT/GPL, and the card is older than Turing."
    fix: Install the proprietary modules of the same driver, and reboot.
    ruled_out_by: [UNIX x86_64 Kernel Module]
  driver-dropped-gpu:
    means: The installed driver no longer supports this card.
    test: "`sudo dmesg | grep -i legacy` names an older branch."
    fix: Install the legacy branch that the kernel log names, and hold it there.
  secure-boot:
    means: Secure Boot rejects the NVIDIA module, because no enrolled key signed it.
    test: "`mokutil --sb-state` says enabled, and `sudo modprobe nvidia` says that a key was rejected."
    fix: Enrol the key (`sudo mokutil --import /var/lib/dkms/mok.pub`, then confirm at the console on reboot),
      install the distribution's signed modules, or turn Secure Boot off.
    favoured_by: [SecureBoot enabled, Kernel is locked down]
    ruled_out_by: [SecureBoot disabled, Disp.A Volatile]
  nouveau-loaded:
    means: Another driver (nouveau, or its successor nova) holds the card, so NVIDIA's cannot.
    test: "`lspci -k -d 10de:` shows nouveau or nova in use."
    fix: Blacklist nouveau, nova, nova_core and nova_drm in /etc/modprobe.d, rebuild the initramfs, and reboot.
    ruled_out_by: [Kernel driver in use nvidia, Disp.A Volatile]
  module-not-built:
    means: The NVIDIA module is not built for the running kernel.
    test: "`dkms status` has no installed nvidia line for `uname -r`."
    fix: Install the headers of `uname -r`, and run `sudo dkms autoinstall` with the GCC that built the kernel.
      If make.log shows errors in the source, the kernel is too new for this driver.
    ruled_out_by: [Kernel driver in use nvidia, Disp.A Volatile]
  driver-library-mismatch:
    means: The loaded kernel module and the driver's libraries are of different versions, as after an upgrade.
    test: "`cat /proc/driver/nvidia/version` and `modinfo -F version nvidia` differ."
    fix: Reboot. If it stays, remove the other driver's leftovers (a runfile install, or cuda-compat in a container).
    ruled_out_by: [kernel version seems to match DSO]
  card-not-answering:
    means: The driver is there, but the card does not answer it.
    test: "`sudo dmesg | grep -E 'Xid|RmInitAdapter|fallen off'` prints something."
    fix: Power the host off and on. If it returns, check the card's power, seating and cooling,
      and Above 4G Decoding in the firmware or the VM's pass-through settings.
  driver-missing:
    means: No NVIDIA driver is installed or loaded here.
    test: "`modinfo nvidia` finds no module, or `ldconfig -p | grep libcuda.so.1` no library."
    fix: Install the driver (`gpurig apply @local`). In a container, start it with `--gpus all`.
    ruled_out_by: [Disp.A Volatile, NVRM version NVIDIA, kernel version seems to match DSO, Kernel driver in use nvidia]
  fabric-manager:
    means: This NVSwitch host needs a running Fabric Manager of exactly the driver's version.
    test: "`systemctl status nvidia-fabricmanager` shows it missing or failed."
    fix: Install the driver's version of nvidia-fabricmanager, then `sudo systemctl enable --now nvidia-fabricmanager`.
  driver-too-old:
    means: The driver is older than this program's CUDA needs.
    test: "`nvidia-smi` shows a lower CUDA Version than the program was built with."
    fix: Use a newer driver, or a build for an older CUDA.
  container-runtime:
    means: The container does not get the card from NVIDIA's container toolkit.
    test: "`nvidia-smi` works on the host but not in the container."
    fix: Install nvidia-container-toolkit, run `sudo nvidia-ctk runtime configure --runtime=docker`,
      restart Docker, and start the container with `--gpus all`.
    favoured_by: [docker (run|exec|compose), response from daemon]
  repo-key:
    means: The package manager does not accept the repository's signing key.
    test: "`sudo apt-get update` names the key."
    fix: Install the current key for this release (NVIDIA's is in cuda-keyring), and remove older entries
      for the same repository. Do not turn the signature check off.
  cards-hidden:
    means: CUDA_VISIBLE_DEVICES hides the card that the program asks for.
    test: "`printenv CUDA_VISIBLE_DEVICES` is empty, -1, or not an index of `nvidia-smi -L`."
    fix: Unset it, also in the program's own code, or ask the scheduler for a GPU. Visible cards count from 0.
  arch-not-in-build:
    means: This build has no code for the card's architecture.
    test: "`gpurig check --gpu CARD --framework NAME==VERSION` reports a conflict."
    fix: Install a build that has (`gpurig plan --gpu CARD` names one), or compile for the card's architecture.
  toolkit-lacks-arch:
    means: The build asks the CUDA compiler for an architecture that it does not know.
    test: "`nvcc --list-gpu-arch` lacks it."
    fix: If that is not your card's architecture, take it out of the build's flags (-gencode, TORCH_CUDA_ARCH_LIST,
      CMAKE_CUDA_ARCHITECTURES). If it is, use a CUDA that has it; `gpurig plan --gpu CARD` names one.
  gcc-too-new:
    means: The host compiler is newer than this CUDA accepts.
    test: "`gpurig check --cuda VERSION --gcc VERSION` reports a conflict."
    fix: Give nvcc an older compiler (-ccbin, or CUDAHOSTCXX for CMake), or use a newer CUDA.
      Leave the default gcc alone, as DKMS needs it.
  glibc-too-new:
    means: This CUDA's headers clash with the host's newer glibc.
    test: "`gpurig check --cuda VERSION --os OS` reports a conflict."
    fix: Use a newer CUDA or the distribution's own toolkit package, or build in a container of an older distribution.
  glibc-too-old:
    means: The program was built for a newer glibc than this host has.
    test: "`ldd --version` is below the version in the message."
    fix: Use an older release of it, or a newer distribution.
  library-shadowed:
    means: The wrong copy of a CUDA library is loaded first, such as a stub or another toolkit's.
    test: "`env -u LD_LIBRARY_PATH COMMAND` works; `LD_DEBUG=libs COMMAND` shows which copy loads."
    fix: Take stubs, compat and other toolkits' folders out of LD_LIBRARY_PATH and /etc/ld.so.conf.d.
    favoured_by: [stubs/libcuda.so]
  cudnn-mismatch:
    means: The cuDNN that loads is not one that this build or card can use.
    test: "`LD_DEBUG=libs COMMAND 2>&1 | grep 'init.*cudnn'` shows another version than the build asks for."
    fix: Install the cuDNN that the build asks for, and take any other out of LD_LIBRARY_PATH.
  library-not-found:
    means: A CUDA library that the program needs is not installed, or not on its library path.
    test: "`LD_DEBUG=libs COMMAND 2>&1 | grep 'find library=libcu'` shows what it looks for in vain."
    fix: Install the CUDA or cuDNN version in the library's name and put it on the path, or use a build that
      brings its own. Do not link another version under that name.
  cpu-only-build:
    means: The installed framework was built without CUDA.
    test: "`pip list` shows +cpu, onnxruntime without -gpu, or jax without a cuda plugin."
    fix: Remove it and install a CUDA build; `gpurig plan --gpu CARD --framework NAME` names one.
    favoured_by: [used to build PyTorch (None|Could not collect)]
    ruled_out_by: [used to build PyTorch (8|9|1)]
  extension-without-cuda:
    means: An extension was compiled without CUDA, as happens when no card or toolkit is visible at build time.
    test: "`python -c 'import torch; torch.ones(1).cuda()'` works, and only the extension fails."
    fix: Delete its build folder, and rebuild with FORCE_CUDA=1, CUDA_HOME and TORCH_CUDA_ARCH_LIST set.
      `docker build` sees no card.
  toolkit-mismatch:
    means: Two parts were built for different versions of CUDA or of the framework.
    test: "`nvcc --version` and `python -c 'import torch; print(torch.version.cuda)'` differ."
    fix: Point CUDA_HOME at a toolkit of the framework's CUDA version, and reinstall or rebuild its add-ons.
  numpy-abi:
    means: A module was compiled for another NumPy than the installed one.
    test: "`pip show numpy` shows 2.x beside a framework from before mid-2024."
    fix: For a module built for NumPy 1, `pip install 'numpy<2'`. If it asks for a higher API version, upgrade NumPy.
  not-a-stack-problem:
    means: This is an error in the program or its data, not in the driver or CUDA.
    test: "`nvidia-smi` shows the memory nearly full, or a run on the CPU fails too."
    fix: Run it with CUDA_LAUNCH_BLOCKING=1, or on the CPU, to find the line. Reinstalling will not help.

messages:
  # The kernel module.
  - causes: [open-module-required]
    says:
      requires use of %s NVIDIA open kernel module: NVRM, as quoted in public repositories
  - causes: [open-module-unsupported]
    says:
      in this system is not supported by open: negativo17/nvidia-driver#158
      does not include the required GPU: negativo17/nvidia-driver#158
  - causes: [driver-dropped-gpu]
    says:
      through the NVIDIA %d.xx Legacy: NVRM, in the report k80-driver510
      NVIDIA driver will ignore: driver 470.256.02
  - causes: [driver-too-old, driver-dropped-gpu, open-module-required, card-not-answering]
    means: The driver does not know this card.
    fix: Install the driver that `gpurig plan --gpu PCI_ID` names.
    says:
      installed in this system is not supported by the: NVIDIA/nvtrust#55
  - causes: [secure-boot]
    needs: [nvidia]
    says:
      Key was rejected by service: v4l2loopback/v4l2loopback#394
      Required key not available: hhfeuer/nvhda#8
      Loading of (unsigned module|module with unavailable key) is rejected: siderolabs/pkgs#788
      unsigned module loading is restricted: Linux, as quoted in public repositories
  - causes: [nouveau-loaded]
    says:
      is already bound to (nouveau|nova): NVRM, in the report ubuntu2604-nova-core
      Kernel driver in use (nouveau|nova): negativo17/nvidia-driver#73
      Nouveau kernel driver is currently in use: nvidia-installer, as quoted in public repositories
  - causes: [nouveau-loaded]
    unless: [(bound to|in use) vfio-pci]
    says:
      NVIDIA probe routine was not called for: MrMEEE/ironhide#41
  - causes: [module-not-built]
    needs: [nvidia]
    says:
      Bad return status for module build: zen-kernel/zen-kernel#305
      kernel headers for kernel %s cannot be found: emilyst/hid-nx-dkms#20
      kernel headers for this kernel do not seem to be installed: strongtz/i915-sriov-dkms#442
      Missing %s kernel headers for module: zen-kernel/zen-kernel#305
      modules failed to install during autoinstall: graysky2/modprobed-db#21
      Unable to find the kernel source tree: nvidia-installer, as quoted in public repositories
      nvidia(|_uvm|_drm|_modeset) Exec format error: hhfeuer/nvhda#16
      nvidia(|-current).ko Invalid module format: Debian's nvidia-kernel-dkms README
      lib/modules/%s/build No such file or directory: NVIDIA/open-gpu-kernel-modules#441
      dkms/nvidia%s Error (1|2): emilyst/hid-nx-dkms#12
      dkms/nvidia%s.(c|h) %d (|fatal) error: emilyst/hid-nx-dkms#12
  - causes: [module-not-built, driver-missing]
    says:
      Module nvidia%s not found in directory: Witko/nvidia-xrun#148
  - causes: [secure-boot, module-not-built]
    unless: [not found in directory]
    says:
      could not insert nvidia(|_uvm|_drm|_modeset) Operation not permitted: bottlerocket-os/bottlerocket#4218
  - causes: [nouveau-loaded, driver-dropped-gpu, open-module-unsupported, driver-too-old, card-not-answering]
    says:
      (insert|inserting) nvidia%s No such device: MrMEEE/ironhide#41
      No NVIDIA (graphics adapter|devices) probed: MrMEEE/ironhide#41
  - causes: [module-not-built, secure-boot, nouveau-loaded, driver-dropped-gpu]
    says:
      Failed to (load|initialize) the NVIDIA kernel module: MrMEEE/ironhide#41
      Unable to load the kernel module nvidia: nvidia-installer, as quoted in public repositories
  - causes: [driver-library-mismatch]
    says:
      Driver/library version mismatch: tinygrad/open-gpu-kernel-modules#47
      API mismatch the client: NVIDIA/nvidia-docker#182
      does not match DSO version: tensorflow/tensorflow#4768
      system has unsupported display driver / cuda driver combination: libcudart.so.13
      ERROR_SYSTEM_DRIVER_MISMATCH: libcuda.so.470
      cudaErrorSystemDriverMismatch: libcudart.so.13
  - causes: [driver-library-mismatch, driver-too-old, library-shadowed]
    says:
      forward compatibility was attempted on non supported HW: libcudart.so.13
      COMPAT_NOT_SUPPORTED_ON_DEVICE: libcuda.so.470
  - causes: [card-not-answering]
    says:
      fallen off the bus: NVIDIA/NVSentinel#155
      Unable to determine the device handle for: NVIDIA/open-gpu-kernel-modules#387
      GPU is lost: leptonai/gpud#604
      uncorrectable ECC error encountered: libcudart.so.13
      PCI I/O region assigned to your NVIDIA device is: driver 470.256.02
  - causes: [card-not-answering, open-module-required, open-module-unsupported]
    says:
      RmInitAdapter failed: NVIDIA/open-gpu-kernel-modules#789
      rm_init_adapter failed: NVIDIA/open-gpu-kernel-modules#789
      Cannot initialize GSP firmware: NVIDIA/open-gpu-kernel-modules#673
  - causes: [card-not-answering, open-module-required, open-module-unsupported]
    needs: [nvidia, No devices were found]
    says:
      No devices were found: NVIDIA/open-gpu-kernel-modules#789
  - causes: [module-not-built, secure-boot, driver-missing, nouveau-loaded, driver-dropped-gpu, open-module-unsupported]
    says:
      communicate with the NVIDIA driver: nvidia-smi 470
      kernel driver does not appear to be running: tensorflow/tensorflow#255
  - causes: [module-not-built, secure-boot, driver-missing, nouveau-loaded]
    needs: [nvml]
    says:
      Driver Not Loaded: libnvidia-ml.so.470
  - causes: [fabric-manager]
    says:
      system not yet initialized: dstackai/dstack#2348
      ERROR_SYSTEM_NOT_READY: jax-ml/jax#24866
      cudaErrorSystemNotReady: libcudart.so.13
      fabric manager NVIDIA GPU driver interface version: NVIDIA/gpu-operator#544
      nvidia-fabricmanager.service (failed|Control process exited): NVIDIA/gpu-operator#356

  # Packages and containers.
  - causes: [repo-key]
    needs: [nvidia, cuda, A4B469963BF863CC, DDCAE044F796ECB0, F60F4B3D7FA2AF80]
    says:
      NO_PUBKEY: NVIDIA/nvidia-docker#1631
      Signing key on %s is not bound: NVIDIA/cuda-repo-management#39
      OpenPGP signature verification failed: NVIDIA/cuda-repo-management#39
      Policy will reject signature: NVIDIA/cuda-repo-management#30
      GPG check FAILED: dnf, as quoted in public repositories
      InRelease is not signed: NVIDIA/nvidia-docker#1631
      Conflicting values set for option Signed-By: NVIDIA/libnvidia-container#194
      BADSIG: NVIDIA/nvidia-docker#613
      EXPKEYSIG: apt, as quoted in public repositories
  - causes: [container-runtime]
    says:
      could not select device driver: docker/cli#2425
      Unknown runtime specified nvidia: rapidsai/node#324
      unknown or invalid runtime name nvidia: Docker, as quoted in public repositories
      unresolvable CDI devices: Docker, as quoted in public repositories
  - causes: [driver-too-old]
    says:
      unsatisfied condition cuda: NVIDIA/nvidia-docker#688
  - causes: [container-runtime, card-not-answering]
    means: The container has lost its access to the card, as happens when systemd reloads its cgroups.
    fix: Restart the container. To keep it from returning, pass the /dev/nvidia* devices explicitly, or use CDI.
    says:
      Failed to initialize NVML Unknown Error: NVIDIA/nvidia-docker#1678
  - causes: [driver-missing, container-runtime]
    says:
      initialization error load library failed: NVIDIA/libnvidia-container#231
  - causes: [container-runtime]
    weak: true
    says:
      nvidia-container-cli %s error: NVIDIA/libnvidia-container#107

  # CUDA starting up.
  - causes: [driver-too-old]
    says:
      driver on your system is too old: pytorch/pytorch c10/cuda/CUDAFunctions.cpp
      PTX was compiled with an unsupported toolchain: libcudart.so.13
      UNSUPPORTED_PTX_VERSION: libcuda.so.470
      API call is not supported in the installed CUDA driver: libcudart.so.13
  - causes: [driver-too-old, driver-missing, container-runtime, library-shadowed]
    says:
      driver version is insufficient for CUDA runtime: libcudart.so.13
      cudaErrorInsufficientDriver: libcudart.so.13
  - causes: [container-runtime, driver-missing]
    says:
      The NVIDIA Driver was not detected: NVIDIA's images, as quoted in public repositories
  - causes: [driver-missing, container-runtime]
    says:
      Found no NVIDIA driver on your system: pytorch/pytorch c10/cuda/CUDAFunctions.cpp
      nvidia-smi (command not found|not found|executable file not found): the shell, as quoted in public repositories
      NVIDIA-SMI couldn't find %s library in your system: nvidia-smi 470
      lib(cuda|nvidia-ml).so.%d cannot open shared object: NVIDIA/libnvidia-container#231
  - causes: [cards-hidden, driver-missing, container-runtime, card-not-answering, driver-library-mismatch]
    says:
      no CUDA-capable device is detected: libcudart.so.13
      CUDA_ERROR_NO_DEVICE: numba/numba#5793
      No CUDA GPUs are available: pytorch/pytorch c10/cuda/CUDAFunctions.cpp
  - causes: [cards-hidden, not-a-stack-problem]
    says:
      invalid device ordinal: libcudart.so.13
  - causes: [card-not-answering, cards-hidden, driver-library-mismatch]
    means: The driver is in a bad state, as after a suspend or an upgrade.
    fix: Reload it (`sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm`), or reboot.
    says:
      CUDA unknown error: pytorch/pytorch c10/cuda/CUDAFunctions.cpp
      CUDA driver initialization failed: pytorch/pytorch c10/cuda/CUDAFunctions.cpp
      cuInit %s(CUDA_ERROR_UNKNOWN|CUDA_ERROR_NOT_INITIALIZED): tensorflow/tensorflow#4768, with names from libcuda.so.470
  - causes: [not-a-stack-problem, card-not-answering]
    needs: [cuda]
    means: Another process holds the card, which is in exclusive mode.
    fix: Find it with `nvidia-smi`, and wait or use another card.
    says:
      busy or unavailable: libcudart.so.13
  - causes: [library-shadowed]
    says:
      CUDA driver is a stub library: libcudart.so.13
      CUDA_ERROR_STUB_LIBRARY: libcuda.so.470
      stubs/libcuda.so%d undefined symbol: glibc's loader, in the report a100-stub-libcuda
      undefined symbol __nvJitLink: pytorch/pytorch#111469
      lib(cublas|cublasLt|cudart|cusparse|cusolver|cupti|nccl).so.%d (undefined symbol|not defined in file): pytorch/pytorch#134929

  # Architectures and compilers.
  - causes: [arch-not-in-build]
    says:
      no kernel image is available: libcudart.so.13
      cudaErrorNoKernelImageForDevice: libcudart.so.13
      CUDA_ERROR_NO_BINARY_FOR_GPU: libcuda.so.470
      no longer supports this GPU because it is too old: torch 1.3.1
      which requires CUDA_VERSION: torch 1.3.1
      is not compatible with the current PyTorch: lmoe/wyoming-xtts#1
      does not include kernels for this GPU: pytorch/pytorch#172629
      Minimum and Maximum cuda capability supported: pytorch/pytorch#172629
      current PyTorch install supports CUDA capabilities: fedbiomed/fedbiomed#464
      minimum required Cuda capability is: tensorflow 2.11.1
      not built with CUDA kernel binaries compatible: tensorflow 2.11.1
  - causes: [arch-not-in-build, toolkit-mismatch, driver-too-old]
    says:
      invalid device function: libcudart.so.13
      device kernel image is invalid: libcudart.so.13
      a PTX JIT compilation failed: libcudart.so.13
      CUDA_ERROR_INVALID_(PTX|IMAGE): libcuda.so.470
  - causes: [toolkit-lacks-arch]
    says:
      Unsupported gpu architecture: nvcc 13
      Unknown CUDA arch %s or GPU not supported: torch 1.3.1
      is not defined for option (gpu-name|gpu-architecture|gpu-code): jytime/Mask_RCNN_Pytorch#15
  - causes: [arch-not-in-build, toolkit-lacks-arch]
    means: The CUDA inside this build compiles kernels at run time, and does not know the card.
    says:
      invalid value for --gpu-architecture: pytorch/pytorch#47658
  - causes: [gcc-too-new]
    says:
      unsupported GNU version: CUDA 13 crt/host_config.h
      unsupported clang version: CUDA 13 crt/host_config.h
      std_function.h %d error parameter packs not expanded: NVIDIA/FasterTransformer#314
  - causes: [glibc-too-new]
    says:
      incompatible with that of previous function (cospi|sinpi|rsqrt): NVIDIA/cuda-samples#378
  - causes: [gcc-too-new, glibc-too-new]
    says:
      identifier _Float(32|64|128) is undefined: nvcc, as quoted in public repositories
  - causes: [glibc-too-old]
    says:
      version GLIBC_%d not found: glibc's loader, as quoted in public repositories

  # Libraries and builds.
  - causes: [cudnn-mismatch]
    says:
      cuDNN version (incompatibility|mismatch): pytorch/pytorch#5369
      Loaded runtime CuDNN library: endernewton/tf-faster-rcnn#436
  - causes: [library-shadowed, cudnn-mismatch]
    says:
      libcudnn(|_ops|_cnn|_adv|_graph|_heuristic|_engines_precompiled)(|_infer|_train).so.%d (undefined symbol|symbol _Z|not defined in file): NVIDIA/nvidia-container-toolkit#224
  - causes: [library-not-found]
    says:
      lib(cudart|cublas|cublasLt|cufft|curand|cusolver|cusparse|cusparseLt|cupti|nvrtc|nvJitLink|nccl|nvToolsExt).so.%d cannot open shared object: commaai/openpilot#31708
      libcudnn(|_ops|_cnn|_adv|_graph)(|_infer|_train).so.%d cannot open shared object: PaddlePaddle/Paddle#53651
      lib(torch_cuda|c10_cuda|torch_cuda_cu|torch_cuda_cpp).so cannot open shared object: glibc's loader, as quoted in public repositories
      Cannot dlopen some GPU libraries: tensorflow 2.11.1
      Unable to load any of libcudnn: daswer123/xtts-finetune-webui#18
      Could not (load library|locate) (libcudnn|cudnn)%s Please make sure: linyqh/NarratoAI#74
      CuPy failed to load: AInseven/ComfyUI-fastblend#5
      failed to open (lib|)nvrtc-builtins: cupy/cupy#4396
      Could not load dynamic library (lib|)(cudart|cublas|cudnn|cusolver|cusparse): tensorflow 2.11.1
      Unable to load (cuSPARSE|cuDNN|cuBLAS|cuSOLVER|cuFFT|cuPTI): jax-ml/jax#30050
      The (cuSPARSE|cuBLAS) library was not found: jax-ml/jax#33838
      couldn't find libcudart: torch 1.3.1
  - causes: [library-not-found]
    means: The program needs a CUDA toolkit, and finds none.
    fix: Install the toolkit of the framework's CUDA version, and point CUDA_HOME at it.
    says:
      CUDA_HOME environment variable is not set: chiehwangs/gaussian-head#13
      libdevice not found at: tensorflow 2.11.1
      Can't find libdevice directory: tensorflow 2.11.1
  - causes: [library-not-found, cudnn-mismatch, driver-missing]
    says:
      Failed to create CUDAExecutionProvider: microsoft/onnxruntime#13414
      Failed to load library %sonnxruntime_providers_cuda: commaai/openpilot#31708
  - causes: [cpu-only-build]
    says:
      Torch not compiled with CUDA enabled: torch 1.3.1
      CUDAExecutionProvider is not in available provider names: microsoft/Olive#2085
      xla_extension has no attribute GpuAllocatorConfig: google-deepmind/deepmind-research#420
  - causes: [cpu-only-build]
    # JAX says this too after its CUDA plugin has failed for another reason.
    weak: true
    says:
      CUDA-enabled jaxlib is not installed: jax-ml/jax#29068
  - causes: [library-not-found, cpu-only-build, library-shadowed]
    needs: [ai.djl]
    means: DJL fell back to its CPU build, as it does when it cannot load a fitting libcudart.
    says: &no-backend
      Could not run aten%s with arguments from the CUDA backend: deepjavalibrary/djl#1512
  - causes: [cpu-only-build, library-not-found]
    unless: [ai.djl]
    says: *no-backend
  - causes: [cpu-only-build, library-not-found]
    says:
      PyTorch is not linked with support for cuda: libtorch, as quoted in public repositories
  - causes: [extension-without-cuda]
    unless: [Torch not compiled with CUDA enabled]
    says:
      Not compiled with (GPU|CUDA) support: facebookresearch/maskrcnn-benchmark#167
      Could not run (torchvision|torchaudio|torch_scatter)%s with arguments from the CUDA backend: pytorch/vision#3058
      implementation for device cuda%d not found: mmcv, as quoted in public repositories
      was compiled without GPU support: llama.cpp, as quoted in public repositories
  - causes: [toolkit-mismatch]
    says:
      mismatches the version that was used to compile: boschresearch/DroidCalib#5
      were compiled with different CUDA: torchvision 0.21.0
      operator torchvision::nms does not exist: torch, as quoted in public repositories
  - causes: [toolkit-mismatch, extension-without-cuda]
    says:
      Couldn't load custom C++ ops: torchvision 0.21.0
  - causes: [numpy-abi]
    says:
      compiled using NumPy 1.x cannot be run: jupyter/notebook#7522
      _ARRAY_API not found: ompl/ompl#1225
      numpy.(dtype|ndarray|ufunc) size changed: matterport/Mask_RCNN#3063
      RuntimeError Numpy is not available: torch, as quoted in public repositories
      numpy.core.(_multiarray_umath|multiarray) failed to import: ompl/ompl#1225
      module compiled against (API|ABI) version: tensorflow 2.11.1

  # Not the stack's fault.
  - causes: [not-a-stack-problem]
    means: The card ran out of memory. The driver and CUDA work.
    fix: Use a smaller batch, model or precision, or stop other processes on the card (`nvidia-smi` lists them).
    says:
      CUDA (|error|failure|runtime error) %d out of memory: torch, in the report rtx4090-oom
      CUDA_ERROR_OUT_OF_MEMORY: libcuda.so.470
      cudaErrorMemoryAllocation: libcudart.so.13
      OOM when allocating tensor: tensorflow 2.11.1
      Out of memory allocating %d bytes: cupy/cupy#2537
      out of memory to allocate: cupy/cupy#1912
      Failed to allocate memory for requested buffer: ONNX Runtime, as quoted in public repositories
      ran out of memory trying to allocate: tensorflow 2.11.1
      Out of memory while trying to allocate: tensorflow 2.11.1
      (CUBLAS|CUDNN)_STATUS_ALLOC_FAILED: tensorflow 2.11.1
  - causes: [not-a-stack-problem]
    says:
      device-side assert triggered: libcudart.so.13
      Expected all tensors to be on the same device: rotem-shalev/Ham2Pose#6
      shapes cannot be multiplied: kaibioinfo/ComfyUI_AdvancedRefluxControl#11
      illegal memory access was encountered: libcudart.so.13
      CUDA_ERROR_ILLEGAL_ADDRESS: libcuda.so.470
      CUDA error (misaligned address|invalid configuration argument): libcudart.so.13
      too many resources requested for launch: libcudart.so.13
      Cannot re-initialize CUDA in forked subprocess: torch 1.3.1
      Input type %s and weight type %s should be the same: torch, as quoted in public repositories
      must match the size of tensor: torch 1.3.1
      is invalid for input of size: torch 1.3.1
      Expected object of (backend|device type|scalar type): torch 1.3.1
      tensor to numpy. Use Tensor.cpu: torch 1.3.1
      Incompatible shapes: tensorflow 2.11.1
  - causes: [not-a-stack-problem, cudnn-mismatch, library-shadowed, driver-too-old]
    means: The library could not start or run, most often because the card's memory is full.
    fix: Free memory or use a smaller batch. In TensorFlow, set TF_FORCE_GPU_ALLOW_GROWTH=true.
    says:
      CUDNN_STATUS_(NOT_INITIALIZED|INTERNAL_ERROR): tensorflow 2.11.1
      CUBLAS_STATUS_NOT_INITIALIZED: cuBLAS, as quoted in public repositories
      Failed to get convolution algorithm: TensorFlow, as quoted in public repositories
      DNN library (is not found|initialization failed): tensorflow 2.11.1
  - causes: [not-a-stack-problem, arch-not-in-build, cudnn-mismatch, library-shadowed]
    says:
      (CUDNN|CUBLAS)_STATUS_(EXECUTION_FAILED|MAPPING_ERROR|NOT_SUPPORTED): tensorflow 2.11.1
  - causes: [arch-not-in-build, cudnn-mismatch]
    says:
      (CUDNN|CUBLAS)_STATUS_ARCH_MISMATCH: tensorflow 2.11.1

  # Only that no card was found.
  - causes: [library-not-found, cpu-only-build, library-shadowed]
    weak: true
    needs: [libtorch, gotch]
    means: The program does not load libtorch's CUDA half; the linker drops it unless told --no-as-needed.
    fix: Check that `ldd PROGRAM` lists libtorch_cuda.so, from the CUDA build's folder. The profile gotch sets that up.
    says:
      IsAvailable %s false: sugarme/gotch, "gotch.CUDA.IsAvailable() return false"
  - causes: [cpu-only-build, driver-too-old, driver-missing, cards-hidden, library-not-found, container-runtime]
    weak: true
    says:
      cuda.is_available (|is|return|returns) False: torch 1.3.1
      Is CUDA available (False|No): facebookresearch/maskrcnn-benchmark#167
      No GPU/TPU found: google-deepmind/deepmind-research#420
      Unable to initialize backend cuda: google-deepmind/deepmind-research#420
  - causes: [library-not-found, driver-missing, container-runtime]
    weak: true
    # TensorFlow says this on working hosts too.
    unless: [Created device, PhysicalDevice name /physical_device GPU]
    says:
      Could not find cuda drivers on your machine: TensorFlow, as quoted in public repositories

  # Harmless. Beside an unknown error they explain nothing.
  - causes: [not-a-stack-problem]
    weak: true
    unless: [Traceback most recent call, Segmentation fault, core dumped]
    means: These lines are harmless; they appear on working hosts too.
    fix: Nothing to fix. TF_CPP_MIN_LOG_LEVEL=3 hides most of them.
    says:
      NUMA node read from SysFS had negative value: tensorflow 2.11.1
      TF-TRT Warning: tensorflow 2.11.1
      which is older than the ptxas CUDA version: XLA, as quoted in public repositories
      Unable to register (cuDNN|cuFFT|cuBLAS) factory: XLA, as quoted in public repositories
      TensorFlow binary is optimized: tensorflow 2.11.1
