# shellcheck shell=sh
# Usage: unlink.sh PREFIX NAME...
prefix=$1
shift
for name; do
    rm -rf "$prefix/held/$name/site-packages" "$prefix/held/$name/metadata" "$prefix/held/$name/constraints.txt"
    rm -f "$prefix/envs/$name"
    rmdir "$prefix/held/$name" "$prefix/held" "$prefix/envs" 2>/dev/null || true
done
