# Runs commands and requests on versions of a program. Seatrial adds the calls of these functions.
# It sets $out, $scratch, and in seconds: $seconds for a run, $allowance for a version and $left for all.
# Each result is the files $out/NAME.*.
export SEATRIAL_RECORDING=1 PYTHONDONTWRITEBYTECODE=1

in_time() { [[ ! $broken ]] && ((SECONDS - began <= allowance && SECONDS <= left)); }

clear_scratch() { rm -rf "$scratch" && mkdir -p "$scratch"; }

# build FOLDER WORD...
build() { (mkdir -p "$1" && cd "$1" && timeout -s KILL 120 "${@:2}") </dev/null &>/dev/null; }

# run NAME FOLDER WORD...
run() {
    (
        ulimit -f 4096
        cd "$2" && exec timeout -s KILL "$seconds" "${@:3}"
    ) <"$out/../stdin" >"$out/$1.stdout" 2>"$out/$1.stderr"
    echo $? >"$out/$1.status"
} 2>/dev/null

# start_forker PYTHON MODULE...
start_forker() { coproc forker { exec "$1" "$out/../forker.py" "$out" "$seconds" "${@:2}"; }; }

# run_forked NAME FOLDER PYTHON SCRIPT WORD...
run_forked() { printf '%s\0' $(($# - 1)) "$1" "$2" "${@:4}" >&"${forker[1]}" && read -ru "${forker[0]}"; }

is_open() { (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

# serve PORT FOLDER WORD... Whatever else has that port is left alone.
serve() {
    local tries
    server=
    is_open "$1" && return 1
    [[ -f $out/../state.tar ]] && find "$workdir" -mindepth 1 -newer "$out/../state.tar" -type f -delete &&
        tar -C "$workdir" -xf "$out/../state.tar"
    restore_version
    set -m
    (cd "$2" && exec "${@:3}") </dev/null &>/dev/null &
    server=$!
    set +m
    for ((tries = 0; tries < 300; tries++)); do
        kill -0 "$server" 2>/dev/null || return 1
        is_open "$1" && return 0
        sleep 0.03
    done
    return 1
}

stop() { [[ $server ]] && kill -KILL -- "-$server" && wait "$server"; server=; } 2>/dev/null

# ask NAME PORT FORMAT
ask() {
    [[ $server ]] || return
    (
        ulimit -f 4096
        exec 3<>"/dev/tcp/127.0.0.1/$2" && printf "$3" >&3 &&
            exec timeout -s KILL "$seconds" cat <&3 >"$out/$1.reply"
    )
    echo $? >"$out/$1.status"
} 2>/dev/null
