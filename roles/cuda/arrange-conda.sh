# shellcheck shell=sh
# Usage: arrange-conda.sh PREFIX
# Gives the conda-forge environment at PREFIX/conda NVIDIA's layout, through links.
cd "$1" || exit

# link FOLDER PATH...: relative links in FOLDER to those paths that exist.
link() {
    folder=$1
    shift
    mkdir -p "$folder"
    for path in "$@"; do
        [ ! -e "$path" ] || ln -sf "../$path" "$folder/"
    done
}

# lib64 goes on LD_LIBRARY_PATH, so it must not offer conda's libstdc++ and the like. It is a real folder
# because the libraries' own search paths start from it, and would otherwise lead back to conda/lib.
if [ -d conda/targets ]; then
    link lib64 conda/targets/*/lib/*
    ln -sfn conda/targets/*/include include
    # Older libtorch, and gotch, link these by their plain names, which not every release has.
    for library in lib64/libnvToolsExt.so.1 lib64/libnvrtc-builtins.so.*; do
        [ ! -e "$library" ] || [ -e "${library%.so.*}.so" ] || ln -s "${library#lib64/}" "${library%.so.*}.so"
    done
else
    # cudatoolkit: libraries only, mixed in with conda's own.
    link lib64 conda/lib/libcu* conda/lib/libnv* conda/lib/libnpp* conda/lib/lib*inj64*
    # Numba and XLA look for these two under nvvm/.
    mkdir -p nvvm/libdevice nvvm/lib64
    find conda/lib -name 'libdevice*.bc' -exec ln -sf ../../{} nvvm/libdevice/ \;
    find conda/lib -name 'libnvvm.so*' -exec ln -sf ../../{} nvvm/lib64/ \;
fi

link bin conda/bin/*
if [ -e conda/bin/nvcc ]; then
    ln -sfn conda/nvvm nvvm
    # nvcc reads the profile beside its real file; configure-nvcc.sh writes one for this layout.
    rm -f bin/nvcc bin/nvcc.profile
    cp conda/bin/nvcc bin/
fi
