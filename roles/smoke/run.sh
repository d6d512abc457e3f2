# shellcheck shell=sh
# Usage: run.sh SPEC_JSON, with the smoke program in base64 on standard input.
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
base64 -d >"$folder/smoke.pyz"
python3 -I "$folder/smoke.pyz" "$1"
