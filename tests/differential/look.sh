#!/bin/bash
# The verifier of each task in dockerfiles.toml. It prints what the build left, and rewards a hash.
look() {
    echo "$(id -u):$(id -g) in $PWD"
    env | grep '^X_' | sort
    cd /o 2>/dev/null || return
    find . ! -name answer 2>/dev/null | sort | while IFS= read -r path; do
        echo -n "${path#./} $(stat -c '%u:%g %a' "$path")"
        if [[ -L $path ]]; then
            echo " -> $(readlink "$path")"
        elif [[ -s $path && -f $path && $path != *Dockerfile* ]]; then
            echo " = $(tr '\n' ' ' <"$path" 2>/dev/null)"
        else
            echo
        fi
    done
}

seen=$(look 2>/dev/null | sed 's/ *$//')
echo "$seen"
hash=$(echo "$seen" | md5sum)
[[ -e answer ]] && wrote=1
echo "{\"reward\": ${wrote:-0}, \"seen\": $((16#${hash:0:6}))}" >/logs/verifier/reward.json
