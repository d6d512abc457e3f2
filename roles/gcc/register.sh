# shellcheck shell=sh
# Usage: register.sh CC CXX PRIORITY
# The links go in /usr/local/bin, as /usr/bin/gcc belongs to a package. An admin's own group keeps its
# links and its choice.
group=$(update-alternatives --query gcc 2>/dev/null || true)
echo "$group" | grep -qxF "Alternative: $1" && exit
link=$(echo "$group" | sed -n 's/^Link: //p')
chosen=$(echo "$group" | sed -n 's/^Value: \//\//p')

if [ "${link:-/usr/local/bin/gcc}" = /usr/local/bin/gcc ] || echo "$group" | grep -q '^ g++ '; then
    link=${link:-/usr/local/bin/gcc}
    update-alternatives --query g++ >/dev/null 2>&1 || set -- "$@" --slave "${link%/*}/g++" g++ "$2"
fi
cc=$1 priority=$3
shift 3
update-alternatives --install "$link" gcc "$cc" "$priority" "$@"
[ -z "$chosen" ] || [ "$(readlink /etc/alternatives/gcc)" = "$chosen" ] || update-alternatives --set gcc "$chosen"
