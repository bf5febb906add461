#!/bin/bash
# processes.sh PORT: logs what is running as the tests send to a port. One of these is the service.
log=${BASH_SOURCE%/*}/log/processes-$1
[[ -e $log ]] || mkdir "$log" || exit 0
for process in /proc/[0-9]*; do
    name=$log/$(printf %08d "${process##*/}")
    [[ -e $name ]] && continue
    { printf '%s\0' "$(cd "$process/cwd" && pwd -P)" && cat "$process/cmdline"; } >"$name"
    cat "$process/environ" >"$name.variables"
done 2>/dev/null
exit 0
