#!/bin/sh
# The `before` hook: take no new jobs, and wait for the running ones, whether they use a card or not.
set -eu
node=$(hostname -s)
# A node that someone else has drained keeps their reason, and so is not resumed.
case $(sinfo --noheader --Node --nodes "$node" --format %T | head -n 1) in
drain* | down*) ;;
*) scontrol update NodeName="$node" State=DRAIN Reason=gpurig ;;
esac
while jobs=$(squeue --noheader --nodelist "$node" --format %i) || exit; [ "$jobs" ]; do
    echo "waiting for $(echo "$jobs" | wc -l) Slurm jobs"
    sleep 30
done
