# shellcheck shell=sh
# Usage: patch.sh NAME, with the patch on standard input.
patch --directory source --strip 1 --forward --batch --fuzz 0 || { echo "The patch $1 does not apply." && exit 1; }
