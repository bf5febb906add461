#!/bin/bash
# build.sh REAL WORD...: runs a compiler, logs that, and has what it made record its own runs.
home=${BASH_SOURCE%/*} real=$1
shift
(SEATRIAL_RECORDING=1 exec -a "$1" "$real" "${@:2}") || exit
logs=("$home"/log/build-*) words=("$@")
[[ -e $logs ]] || logs=()
log=$home/log/build-$(printf %04d ${#logs[@]})-$$
printf '%s\0' "$PWD" "$@" >"$log"
made=(a.out target/debug/* target/release/*)
for n in "${!words[@]}"; do
    [[ ${words[n]} == *.rs ]] && made+=("$(basename "${words[n]}" .rs)")
    [[ ${words[n]} == -o ]] && made=("${words[n + 1]}") && break
done
for file in "${made[@]}"; do
    [[ $file == /* ]] || file=$PWD/$file
    [[ -f $file && -x $file && $file != *.so && $(head -c 4 "$file") == $'\177ELF' ]] || continue
    kept=$home/log/binary-$$-${file##*/}
    cp "$file" "$kept" && rm "$file" || continue
    printf '#!/bin/bash\nexec bash %q %q %q "$@"\n' "$home/record.sh" "$kept" "$file" >"$file"
    chmod 755 "$file"
done 2>/dev/null
exit 0
