# Putting a container back as it was. container.py sources this, and calls its functions.
# It needs GNU find. What it keeps lies in /dev, where a search of the file system does not look.
home=/dev/.seatrial listing=/.seatrial-listing
row='%y %m %U:%G %n %s %T@ %C@ %p\n'
caches=(-path '*/lib/python*/__pycache__' -o -path '*/.cache/uv' -o -path '*/.cache/pip')
shopt -s nullglob extglob

# Saves the writable mounts as `layered` and `plain`.
find_mounts() {
    local point type options
    layered=() plain=()
    while read -r _ point type options _; do
        printf -v point %b "$point"
        [[ $options == rw* && $point != /@(proc|sys)?(/*) ]] || continue
        [[ $point != /dev?(/*) || $point == /dev/@(shm|mqueue) ]] || continue
        if [[ $type == overlay ]]; then layered+=("$point"); else plain+=("$point"); fi
    done </proc/mounts
    declare -p layered plain >$home/mounts
}

# changed_since FILE: the folders that changed after it, or that hold something which did.
changed_since() {
    local point always=(-false)
    # On overlayfs a first change also touches each folder above it, so the others need no visit.
    for point in "${layered[@]}" "${plain[@]}"; do always+=(-o -path "$point"); done
    for point in "${plain[@]}"; do always+=(-o -path "${point%/}/*"); done
    exec find "${layered[@]}" "${plain[@]}" -xdev \
        \( ! -cnewer $home/started ! \( "${always[@]}" \) -o "${caches[@]}" \) -prune \
        -o -cnewer "$1" -printf '%h\n' -type d -printf '%p\n'
}

# list FOLDER...: a line for each, and a row for all that it holds.
list() {
    local folder folders=()
    local -A seen
    for folder; do
        [[ $folder && $folder != /@(dev|proc|sys) && ! ${seen[$folder]} && -d $folder && ! -L $folder ]] || continue
        seen[$folder]=1 folders+=("$folder")
    done
    printf 'in %s\n' "${folders[@]}"
    exec find "${folders[@]}" -mindepth 1 -maxdepth 1 ! \( "${caches[@]}" \) -printf "$row"
}

# Sets `others` to the processes that an attempt may have left.
find_others() {
    local folder pid status
    others=()
    for folder in /proc/[0-9]*; do
        pid=${folder#/proc/}
        [[ $pid != @($$|$PPID) && ! -e $home/idle/$pid && ! -e $home/servers/$pid ]] || continue
        read -r status <"$folder/stat" && [[ ${status##*) } != Z* ]] && others+=("$pid")
    done 2>/dev/null
}

end_processes() {
    for _ in {1..200}; do
        find_others
        ((${#others[@]})) || return 0
        kill -KILL "${others[@]}"
        sleep 0.01
    done
    return 1
}

# A closed connection holds its port for a minute, and System V's objects outlive their makers.
kernel_is_clean() {
    local file address line
    local tables=(/proc/net/tc[p] /proc/net/tcp[6])
    # They are slow to read, and nearly always empty.
    [[ $(</proc/net/sockstat) != *' tw 0 '* ]] || tables=()
    for file in "${tables[@]}"; do
        while read -r _ address _; do
            [[ $address != *:[0-7]??? ]] || return
        done <"$file"
    done
    for file in /proc/sysvipc/*; do
        { read -r line && ! read -r line; } <"$file" || return
    done
}

# Has each pytest run pytest_server.py as it is imported.
hook_pytest() {
    local prefix file
    for prefix in /usr /usr/local /{,opt/,opt/*/envs/,*/}{.,}*env* ./.[!.]* /opt/* \
        /{root,home/*}/.cache/uv/archive-v0/*; do
        for file in "$prefix"/lib/python3*/{site,dist}-packages/pytest/__init__.py; do
            [[ ! -f $file || $(<"$file") == *_seatrial* ]] && continue
            # It must come before the first import, but `from __future__` must come before it.
            sed -i -e "0,/^\(from\|import\) _pytest/s##_seatrial = {}; exec(open('$home/pytest_server.py').read(), _seatrial); _seatrial['ask']()\n&#" \
                -e "\$a globals().pop('_seatrial', {'serve': int})['serve']()" "$file"
        done
    done
}

# record FOLDER...: list these, all the folders in `trees`, and all in which the image was changed.
record() {
    local pid tree found
    # The engine makes /dev/fd as it starts the container.
    touch -d "@$(($(find /dev/fd -printf %Ts) - 1))" $home/started || return
    find_others
    for pid in "${others[@]}"; do : >"$home/idle/$pid"; done
    find_mounts
    found=$(changed_since $home/started) || return
    for tree in "${trees[@]}"; do
        found+=$'\n'$(find "$tree" -xdev \( "${caches[@]}" \) -prune -o -type d -print)
    done
    mapfile -t found <<<"$found"
    (list / "$@" "${found[@]}") >$listing && touch -d '0.05 seconds ago' $home/scanned-{0,1}
}

# keep PATH...: copy these, and the mode, owner and time of every listed folder.
keep() {
    printf '%s\n' /dev/* /dev/.[!.]* >$home/devices
    cd / && sed -nE 's|^d( [^ ]+){6} /|./|p' $listing >$home/folders && rm $listing &&
        tar -cf $home/folders.tar --format=posix --no-recursion --verbatim-files-from -T $home/folders &&
        cp -a --parents -t $home/kept -- "${@#/}"
}

# scan 0|1: list each folder in which something changed since the last call with that number.
# The two take turns, since the kernel's clock is too coarse to tell one call from what follows it.
scan() {
    local found devices
    IFS= read -r -d '' devices <$home/devices
    end_processes && kernel_is_clean || return
    for found in /dev/* /dev/.[!.]*; do
        [[ $'\n'$devices == *$'\n'"$found"$'\n'* ]] || rm -rf "$found" || return
    done
    source $home/mounts
    found=$(changed_since "$home/scanned-$1") || return
    : >"$home/scanned-$1"
    mapfile -t found <<<"$found"
    list / "${found[@]}" >$listing
}

# put_back PATH...
put_back() {
    cd $home/kept && cp -a --parents -t / -- "${@#/}"
}

# put_back_folders FOLDER...: their times matter too, as to make.
put_back_folders() {
    tar -xpf $home/folders.tar -C / --numeric-owner --no-recursion --occurrence -- "${@/#/.}"
}
