#!/bin/sh
# The `after` hook, which runs only once the host is proven.
set -eu
node=$(hostname -s)
reason=$(sinfo --noheader --Node --nodes "$node" --format %E)
case $reason in gpurig* | 'Node unexpectedly rebooted'*) scontrol update NodeName="$node" State=RESUME ;; esac
