# shellcheck shell=sh
# Usage: configure-nvcc.sh PREFIX CC CXX
# Makes PREFIX/bin/nvcc work from an empty environment, with that host compiler. Safe to run again.
prefix=$1 cc=$2 cxx=$3
nvcc=$prefix/bin/nvcc

for compiler in "$cc" "$cxx"; do
    [ -x "$compiler" ] || { echo "No compiler at $compiler" >&2; exit 1; }
done
mkdir -p "$prefix/compiler"
ln -sf "$cc" "$prefix/compiler/gcc"
ln -sf "$cxx" "$prefix/compiler/g++"

# A prefix of libraries has no nvcc to configure.
[ -e "$nvcc" ] || exit 0

if [ ! -e "$nvcc.profile" ]; then
    cat >"$nvcc.profile" <<'END'
TOP = $(_HERE_)/..
CICC_PATH = $(TOP)/nvvm/bin
NVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice
PATH += $(CICC_PATH):$(_HERE_):
INCLUDES += "-I$(TOP)/include" $(_SPACE_)
SYSTEM_INCLUDES += "-isystem" "$(TOP)/include/cccl" $(_SPACE_)
LIBRARIES =+ $(_SPACE_) "-L$(TOP)/lib64" "-L$(TOP)/lib64/stubs"
END
    # Only CUDA 13 keeps Thrust, CUB and libcu++ apart.
    [ -d "$prefix/include/cccl" ] || sed -i /cccl/d "$nvcc.profile"
fi

# nvcc asks the gcc on PATH for its version before it reads the profile, so this takes a wrapper.
# Choosing by PATH leaves -ccbin to the user. The old kind of rpath is inherited by libraries: Debian's
# libnvrtc has none of its own, and would not find its builtins.
[ "$(head -c 2 "$nvcc")" = '#!' ] || mv "$nvcc" "$nvcc.real"
cat >"$nvcc" <<END
#!/bin/sh
export PATH="$prefix/compiler:\${PATH:-/usr/bin:/bin}"
exec "$nvcc.real" "\$@" -Xlinker "--disable-new-dtags,-rpath=$prefix/lib64"
END
chmod 755 "$nvcc"

# glibc 2.41 declares cospi and sinpi, and 2.42 rsqrt, as noexcept, and CUDA's declarations must agree.
# Unlike -isystem, correcting the header also holds when a build passes its own -I.
declared=$(echo '#include <math.h>' | "$cxx" -E -x c++ -)
for name in cospi sinpi rsqrt; do
    case $declared in *" $name ("*)
        sed -i -E "s/^(extern .* ${name}f?\((double|float) x\));/\1 __THROW;/" "$prefix/include/crt/math_functions.h"
    esac
done
