# Puts a recorder in the place of each program that can run or build the solution's code.
# $home holds the recorder, and $mentions is a pattern for the names of the solution's programs.
shim() { # FILE BODY
    local real=${1%/*}/.${1##*/}.real
    [[ -e $real ]] && return
    mv "$1" "$real" || return
    printf '#!/bin/bash\nhome=%q real=%q\n%s\n%s\nexec -a "$0" "$real" "$@"\n' "$home" "$real" \
        '[[ $SEATRIAL_RECORDING ]] && exec -a "$0" "$real" "$@"' "$2" >"$1"
    chmod 755 "$1"
}

each() { # BODY NAME...
    local name file
    for name in "${@:2}"; do
        for file in $(type -Pa "$name"); do shim "$file" "$1"; done
    done
}

record='exec bash "$home/record.sh" "$real" "$0" "$@"'
build='exec bash "$home/build.sh" "$real" "$0" "$@"'
each "mentions=$(printf %q "$mentions"); [[ \" \$* \" =~ \$mentions ]] && $record" \
    node deno bun perl ruby php lua luajit Rscript julia java scala kotlin swift awk gawk
each "$build" cc gcc g++ c++ clang clang++ rustc javac kotlinc tsc
each "case \$1 in run) $record ;; build) $build ;; esac" go cargo
each 'exec bash "$home/curl.sh" "$real" "$0" "$@"' curl

for python in $(type -Pa python3 python); do
    "$python" -c 'import site; print(*site.getsitepackages(), sep="\n")'
done 2>/dev/null | while IFS= read -r folder; do
    [[ -d $folder ]] && echo "import sys; exec(open('$home/hook/sitecustomize.py').read(), {})" \
        >"$folder/seatrial-recorder.pth"
done
exit 0
