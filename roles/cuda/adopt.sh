# shellcheck shell=sh
# Usage: adopt.sh PREFIX TOOLKIT
# Fills PREFIX with links to a toolkit in NVIDIA's layout, which is only ever read.
cd "$1" || exit
for folder in bin include lib64 nvvm extras; do
    [ ! -d "$2/$folder" ] || cp -Rs "$2/$folder/." "$folder"
done
[ ! -d extras/CUPTI/lib64 ] || find "$1/extras/CUPTI/lib64/" -name '*.so*' -exec ln -sf -t lib64 {} +

# configure-nvcc.sh changes these, so none may be a link.
rm -rf bin/nvcc bin/nvcc.* include/crt
cp "$2/bin/nvcc" bin/
cp -RL "$2/include/crt" include/

# A cuDNN or a driver's library that was copied into the toolkit would hide the right one.
rm -f include/cudnn*.h lib64/libcudnn* lib64/libcuda.so* lib64/libOpenCL* bin/*install*
