#!/bin/bash
# Repeats an agent's steps, or with `pack`, archives the paths in a listing.
if [[ $1 == pack ]]; then
    # The list of changes has no folders, and an empty one may matter, as it does to git.
    find / -mindepth 1 \( -path /proc -o -path /sys -o -path /dev -o -path /logs \) -prune \
        -o -type d -cnewer /logs/agent/before -printf '%P\0' >> /logs/agent/listing
    exec tar -C / -cf /logs/agent/state --no-recursion --null -T /logs/agent/listing
fi

export -p > /logs/agent/before
sleep 0.05
source /logs/agent/steps.sh
# The agent's terminal keeps its folder and variables, which the rest of its run counts on.
{ printf 'cd %q\n' "$PWD"; export -p | grep -vxFf /logs/agent/before; } > /logs/agent/shell
