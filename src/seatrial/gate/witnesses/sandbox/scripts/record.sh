#!/bin/bash
# record.sh REAL WORD...: runs REAL under the name of the first word, and logs what goes in and out.
home=${BASH_SOURCE%/*} real=$1
shift
export SEATRIAL_RECORDING=1
logs=("$home"/log/run-*)
((${#logs[@]} < 150)) && log=$home/log/run-$(printf %04d ${#logs[@]})-$$ && mkdir "$log" ||
    exec -a "$1" "$real" "${@:2}"
printf '%s\0' "$PWD" "$@" >"$log/words"
env -0 >"$log/variables"
mapfile -t places <"$home/named"
for word in "${@:2}"; do places+=("${word#-*=}"); done
[[ $PWD == /tmp/?* ]] && places+=("$PWD")

# Copies the small files at each place, beside a list of their paths.
keep() {
    local place file count=0 found=()
    for place in "${places[@]}"; do
        [[ $place == /* ]] || place=$PWD/$place
        [[ $place != "$PWD/" && $place != / && $place != /dev/* && -e $place ]] && found+=("$place")
    done
    : >"$log/$1"
    ((${#found[@]})) || return
    while IFS= read -r -d '' file && ((count < 24)); do
        cp "$file" "$log/$1-$count" && printf '%s\0' "$file" >>"$log/$1" && ((++count))
    done < <(find "${found[@]}" -maxdepth 2 -type f -size -257k -not -name '*.pyc' -print0)
} 2>/dev/null

keep before
# The program keeps this process, so signals reach it. Its output is seen when it is run again.
if [[ -p /dev/stdin || -S /dev/stdin ]]; then
    exec < <(exec tee "$log/stdin" 2>/dev/null)
elif [[ -f /dev/stdin ]]; then
    head -c 300000 >"$log/stdin" && exec < <(cat "$log/stdin" - 2>/dev/null)
fi
exec -a "$1" "$real" "${@:2}"
