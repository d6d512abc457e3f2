# shellcheck shell=sh
# Usage: build.sh VENV WHEEL_PATTERN OUTPUT, with the recipe's bash on standard input.
cat >recipe
# An earlier run's build may have ended after its connection did.
ls "$3"/*.whl 2>/dev/null && exit
mkdir home
chown -hR nobody: source home
# A compiler takes up to 3 GB.
jobs=$(awk -v cores="$(nproc)" '/^MemAvailable/ { n = int($2 / 3e6); print (n < 1 ? 1 : n < cores ? n : cores) }' /proc/meminfo)
# shellcheck disable=SC2016
HOME=$PWD/home TMPDIR=$PWD/home USER=nobody MAX_JOBS=$jobs PATH=$PWD/tools:$PATH nice python3 -c '
import os, pwd, sys
user = pwd.getpwnam("nobody")
os.setgroups([]); os.setgid(user.pw_gid); os.setuid(user.pw_uid)
os.execvp("bash", ["bash", "-ec", ". \"$0/bin/activate\"; cd source; . ../recipe", sys.argv[1]])' "$1" </dev/null

find source -type f -path "source/$2" >wheels
[ "$(wc -l <wheels)" = 1 ] || { echo "The build left $(wc -l <wheels) files like $2, not one." && exit 1; }
rm -rf "$3" "$3.part"
mkdir -p "$3.part"
install -m 644 -t "$3.part" "$(cat wheels)"
sync -f "$3.part"
mv "$3.part" "$3"
