# shellcheck shell=sh
# Usage: occupants.sh PREFIX
# Read-only, as root: a line for each process and each GPU device or folder of PREFIX that it uses.
set +e
export LC_ALL=C
cd /proc || exit
folder="$(echo "$1" | sed 's/[.+]/[&]/g')/[a-z]+/[A-Za-z0-9._+-]+"
echo '@@ uses'
{
    find [0-9]*/fd -lname '/dev/nvidia*' -printf '%h:%l\n'
    grep -aoHE "$folder" [0-9]*/maps [0-9]*/cmdline
    grep -azoHE "^VIRTUAL_ENV=$folder" [0-9]*/environ | tr '\0' '\n' | sed s/VIRTUAL_ENV=//
} 2>/dev/null | sed 's|/[a-z]*:| |' | sort -u | while read -r pid what; do
    name=$(tr -c '\n -~' '?' <"$pid/comm") && echo "$pid $(stat -c %U "$pid") $what $name"
done 2>/dev/null
echo '@@ end'
