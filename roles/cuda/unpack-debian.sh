# shellcheck shell=sh
# Usage: unpack-debian.sh PREFIX DEB..., with skim_deb.py on standard input.
# Lays Debian's toolkit packages out as NVIDIA does. Installing them would pull in a driver.
prefix=$1
shift
work=$prefix/.unpack
mkdir "$work"

# To save gigabytes, NPP, nvJPEG, the documentation and the large static libraries are never written.
cat >skim_deb.py
printf '%s\n' ./usr/share 'libnpp*' 'npp*.h' '*nvjpeg*' 'libcu[bfps]*_static*.a' libcurand_static.a \
    liblapack_static.a libmetis_static.a 'libnv[rJf]*_static.a' 'libnvperf*_static.a' >unwanted
contents() {
    case $1 in
    */nvidia-cuda-dev_*) xargs -a unwanted python3 -I skim_deb.py "$1" ;;
    *) dpkg-deb --fsys-tarfile "$1" ;;
    esac
}
for deb in "$@"; do
    # tar takes an archive that stops between two files for a whole one.
    { contents "$deb" || touch failed; } | tar -x -C "$work" --exclude-from=unwanted
    [ ! -e failed ]
done

cd "$prefix" || exit
private=$work/usr/lib/nvidia-cuda-toolkit
mv "$work/usr/bin" "$work/usr/include" "$private/compute-sanitizer" .
mv "$work"/usr/lib/*-linux-gnu lib64

# The real nvcc replaces Debian's wrapper script. configure-nvcc.sh writes its profile.
mv "$private/bin/nvcc" "$private/bin/crt" bin/
mkdir nvvm nvvm/bin nvvm/include nvvm/lib64
mv "$private/bin/cicc" nvvm/bin/
mv "$private/libdevice" nvvm/
mv include/nvvm.h nvvm/include/
mv lib64/libnvvm.so* nvvm/lib64/

# compute-sanitizer loads its helpers from its own folder.
find bin -type f \( -name compute-sanitizer -o -name 'TreeLauncher*' \) -exec mv -t compute-sanitizer {} +
ln -sf ../compute-sanitizer/compute-sanitizer bin/

# These name /usr, or belong to packages that were left out.
rm -rf "$work" lib64/pkgconfig lib64/cmake lib64/cuda-gdb include/cuda-gdb
find . -lname '/*' -printf 'Dropping %p, a link to %l\n' -delete
find . -xtype l -printf 'Dropping %p, a link to %l\n' -delete
