# The exec_helper: one root shell in each container, which saves an exec (60 ms) on most steps.
# An agent may replace any program, so rewards are read with bash's builtins alone.
# Fields in replies end with NUL.

set +o posix +e +u +h +H
set -m # A command gets a process group of its own, as under `docker exec`.
shopt -s nullglob dotglob
exec 2>/dev/null

# st_call FOLDER TEXT [NAME=VALUE...]
st_call() (
    cd -P -- "$1" || exit 126
    unset OLDPWD
    set -- "$2" SHLVL=0 "${@:3}"
    export "${@:2}"
    exec bash -c "$1" </dev/null >/dev/null
)

# st_put LENGTH ROOT...: unpack the archive that follows the request, escaped for printf's %b.
# It only creates. It leaves to the daemon what would replace a file, cross a link or run a new tar.
st_put() (
    LC_ALL=C
    read -r -N "$1" archive || exit
    for root in "${@:2}"; do
        [[ ! -e $root ]] || exit
        while [[ $root == */* ]]; do
            [[ ! -L $root ]] || exit
            root=${root%/*}
        done
    done
    # The time of its last change cannot be set back, and a broken find prints nothing.
    [[ $(st_find /bin/tar -type f ! -cnewer /etc/hostname) == /bin/tar ]] || exit
    umask 022
    printf %b "${archive:1}" | (exec -c /bin/tar -xpf - -C / --numeric-owner --warning=none) || exit
    for root in "${@:2}"; do [[ -e $root ]] || exit; done
) >/dev/null

# st_read PATH: "d", path; or "f", path, text. Fails on what only the daemon copies well.
st_read() (
    LC_ALL=C
    [[ -e $1 || -L $1 ]] || exit 2
    files_left=200 bytes_left=1000000
    st_read_entry "$1"
)

st_read_entry() {
    local child text
    if [[ -L $1 ]] || ((--files_left < 0)); then
        exit 1
    elif [[ -d $1 ]]; then
        printf 'd\0%s\0\0' "$1"
        for child in "$1"/*; do st_read_entry "$child"; done
    elif [[ -f $1 && -r $1 ]]; then
        # read succeeds only when it stops early: at a NUL, or at the limit.
        IFS= read -r -d '' -n "$((bytes_left + 1))" text <"$1" && exit 1
        ((bytes_left -= ${#text}))
        printf 'f\0%s\0%s\0' "$1" "$text"
    fi
}

st_processes() {
    local folder status words
    for folder in /proc/[0-9]*; do
        [[ $folder != "/proc/$$" ]] && read -r status <"$folder/stat" || continue
        [[ ${status##*) } != Z* ]] || continue
        words=()
        while IFS= read -r -d '' status; do words+=("$status"); done <"$folder/cmdline"
        printf '%s\0' "${words[*]}"
    done
    return 0
}

st_oom_kills() {
    local file name count
    for file in /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control; do
        while read -r name count; do
            [[ $name != oom_kill ]] || printf '%s' "$count"
        done <"$file"
    done
    return 0
}

# The kernel's peak includes cached files, which it would drop before it killed anything.
st_peak_memory() {
    local group=/sys/fs/cgroup peak name bytes
    [[ -d $group/memory ]] && group+=/memory
    read -r peak <"$group/memory.peak" || read -r peak <"$group/memory.max_usage_in_bytes" || return
    while read -r name bytes; do
        [[ $name == active_file || $name == inactive_file ]] && ((peak -= bytes))
    done <"$group/memory.stat"
    printf '%s' "$peak"
}

# The engine writes /etc/hostname as it starts the container, which dates every change.
st_find() {
    [[ ! /usr/bin/find -nt /etc/hostname ]] || return
    /usr/bin/find "$1" -xdev "${@:2}"
    (($? <= 1)) # 1: a running process removed something meanwhile.
}

# st_list_all [VOLUME...]
st_list_all() {
    local top
    for top in / "$@"; do st_find "$top" -printf '%y\0%p\0' || return; done
}

# st_list_changed -prune|-true [VOLUME...]
# On overlayfs a change also touches each folder above it, so untouched folders need no visit.
st_list_changed() {
    local top untouched=$1
    for top in / "${@:2}"; do
        st_find "$top" \( -cnewer /etc/hostname -printf 'new\0%y\0%s\0%p\0' \) \
            -o \( -printf 'old\0%y\0%s\0%p\0' "$untouched" \) || return
        untouched=-true
    done
}
