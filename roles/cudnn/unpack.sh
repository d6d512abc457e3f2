# shellcheck shell=sh
# Usage: unpack.sh PREFIX ARCHIVE TOOLKIT
# ARCHIVE is NVIDIA's wheel or tarball, or a conda package.
cd "$1" || exit
mkdir include lib .unpack
case $2 in
# This takes half of unzip's time.
*.whl) python3 -Im zipfile -e "$2" .unpack ;;
*.conda) unzip -p "$2" 'pkg-*' | zstd -dq | tar -x --no-same-owner -C .unpack ;;
# A minimal host has no xz.
*.xz) python3 -c 'import lzma, shutil, sys; shutil.copyfileobj(lzma.open(sys.argv[1]), sys.stdout.buffer)' "$2" |
    tar -x --no-same-owner -C .unpack ;;
*) tar -xf "$2" --no-same-owner -C .unpack ;;
esac
find .unpack -name 'cudnn*.h' -exec mv -t include {} +
find .unpack -name 'libcudnn*.so*' -exec mv -t lib {} +
rm -rf .unpack

# A wheel has no unversioned names, which -lcudnn needs.
for library in lib/libcudnn*.so.?; do
    [ -e "${library%.?}" ] || ln -s "${library#lib/}" "${library%.?}"
done
# cuDNN looks for these beside itself, and its own search path hides that of the program.
for library in "$3"/lib64/libcublas*.so* "$3"/lib64/libnvrtc*.so*; do
    [ ! -e "$library" ] || ln -s "$library" lib/
done
ls lib/libcudnn.so include/cudnn.h
