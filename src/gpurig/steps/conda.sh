# shellcheck shell=sh
# Usage: conda.sh MICROMAMBA FOLDER PACKAGE...
micromamba=$1 folder=$2
shift 2
# micromamba takes files only from a folder laid out as a channel.
mkdir -p channel/linux-64
ln -sf -t channel/linux-64 "$@"
echo @EXPLICIT >explicit.txt
for package in "$@"; do
    echo "file://$PWD/channel/linux-64/${package##*/}"
done >>explicit.txt

# Unpacking on the same filesystem lets micromamba link instead of copy. It wants to create FOLDER itself.
work=$folder.unpack
rm -rf "$work"
[ ! -d "$folder" ] || rmdir "$folder"
HOME=$TMPDIR "$micromamba" create --yes --quiet --no-rc --no-env --offline \
    --root-prefix "$work" --prefix "$folder" --file explicit.txt
rm -rf "$work"
