# shellcheck shell=sh
# Usage: toolkits.sh REAL FOLDER, on a host that has gcc and makeself.
# Stand-ins for NVIDIA's downloads: FOLDER/{9.2,10.2,11.8}.run, cudnn.tar.xz and cudnn.tgz; and FOLDER/installed, a
# toolkit as NVIDIA's installer leaves it. The compiler and the runtime are those of the toolkit REAL.
real=$1
mkdir -p "$2"
cd "$2" || exit

# component FOLDER: with NVIDIA's links into targets/.
component() {
    mkdir -p "$1/targets/x86_64-linux/include" "$1/targets/x86_64-linux/lib"
    ln -s targets/x86_64-linux/include "$1/include"
    ln -s targets/x86_64-linux/lib "$1/lib64"
}
# library FOLDER NAME MAJOR SOURCE
library() {
    echo "$4" | gcc -shared -fPIC -x c - -o "$1/$2.so.$3"
    ln -s "$2.so.$3" "$1/$2.so"
}
compiler() {
    mkdir -p "$1/bin"
    cp -aL "$real/nvvm" "$1/"
    for tool in crt cudafe++ cuobjdump fatbinary nvcc.profile nvlink ptxas; do cp -aL "$real/bin/$tool" "$1/bin/"; done
    cp "$real/bin/nvcc.real" "$1/bin/nvcc"
}
runtime() {
    cp -a "$real/include/." "$1/include/"
    rm "$1"/include/cublas*
    cp -a "$real"/lib64/libcudart* "$real/lib64/libcudadevrt.a" "$1/lib64/"
}
cublas() {
    cp "$real"/include/cublas* "$1/include/"
    library "$1/lib64" libcublas 11 ''
}
# runfile FOLDER FILE: its installer leaves a trace, as the real one does.
runfile() {
    printf '#!/bin/sh\ntouch /tmp/cuda-installer.log\n' | install /dev/stdin "$1/cuda-installer"
    makeself --quiet --complevel 1 --notemp "$1" "$2" 'NVIDIA CUDA PACKAGE' ./cuda-installer >/dev/null
    rm -r "$1"
}
driver() { echo 'a driver' >"$1/NVIDIA-Linux-x86_64-520.61.05.run"; }

component installed && compiler installed && runtime installed && cublas installed

component pkg/builds/cuda_nvcc && compiler pkg/builds/cuda_nvcc
component pkg/builds/cuda_cudart && runtime pkg/builds/cuda_cudart
component pkg/builds/libcublas && cublas pkg/builds/libcublas
mkdir -p pkg/builds/cuda_cupti/extras/CUPTI/lib64 pkg/builds/integration/bin
library pkg/builds/cuda_cupti/extras/CUPTI/lib64 libcupti 11.8 ''
touch pkg/builds/integration/bin/nsys
driver pkg/builds
runfile pkg 11.8.run

mkdir -p pkg/builds/cublas/include pkg/builds/cublas/lib64
component pkg/builds/cuda-toolkit && compiler pkg/builds/cuda-toolkit && runtime pkg/builds/cuda-toolkit
cublas pkg/builds/cublas
driver pkg/builds
runfile pkg 10.2.run

mkdir -p pkg/run_files inner/include inner/lib64
compiler inner && runtime inner && cublas inner
runfile inner pkg/run_files/cuda-linux.9.2.88-23920284.run
driver pkg/run_files
runfile pkg 9.2.run

# cuDNN has just what the smoke test calls where there is no card.
mkdir -p cudnn-archive/include cudnn-archive/lib cuda
touch cudnn-archive/include/cudnn.h
library cudnn-archive/lib libcudnn 8 '
    long cudnnGetVersion() { return 8700; }
    long cudnnGetCudartVersion() { return 11080; }
    const char *cudnnGetErrorString() { return ""; }
    int cudnnGetProperty(int part, int *value) { *value = (int[]){8, 7, 0}[part]; return 0; }'
for part in ops cnn adv; do
    library cudnn-archive/lib "libcudnn_${part}_infer" 8 ''
    library cudnn-archive/lib "libcudnn_${part}_train" 8 ''
done
tar -cJf cudnn.tar.xz cudnn-archive
mv cudnn-archive/include cuda/ && mv cudnn-archive/lib cuda/lib64
tar -czf cudnn.tgz cuda
