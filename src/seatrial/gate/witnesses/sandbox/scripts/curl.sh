#!/bin/bash
# curl.sh REAL WORD...: runs curl, and logs what it sends to this machine.
home=${BASH_SOURCE%/*} real=$1
shift
if [[ $* =~ (localhost|127\.0\.0\.1|0\.0\.0\.0):([0-9]+) ]]; then
    port=${BASH_REMATCH[2]} logs=("$home"/log/sent-*)
    bash "$home/processes.sh" "$port"
    set -- "$1" --trace "$home/log/sent-$(printf %05d ${#logs[@]})-$$-$port.trace" "${@:2}"
fi
exec -a "$1" "$real" "${@:2}"
