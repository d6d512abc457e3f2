# shellcheck shell=sh
# Usage: prefix.sh begin|seal FOLDER
# A prefix counts as built once it has a manifest: a sample of its files, which each survey looks for.
if [ "$1" = begin ]; then
    rm -rf "$2"
    mkdir -p "$2"
    exit
fi

cd "$2" || exit
chmod -R a+rX,go-w .
find . -path './lib/python*/site-packages/*/*/*' ! -name '*.so*' -o \
    \( -name '*.so' -o -name '*.so.*' -o -path './bin/*' -o -path './nvvm/bin/*' -o -name RECORD \
    -o -name __init__.py -path '*/site-packages/*' -o -regex '.*/site-packages/[^/]*\.py' \
    -o -name 'cud*.h' -o -name pyvenv.cfg \) ! -xtype l -printf '%P\n' >.gpurig-new
# After a power cut, a manifest must not vouch for files that never reached the disk.
sync -f .
mv .gpurig-new .gpurig-manifest
