# What BuildKit does for a build step, done by ordinary steps. They run as root, in any POSIX sh.
# $aside names a folder for what is put away meanwhile.
set -e

# mount_at NUMBER TARGET NAME [MODE OWNER]: move in what is put away as NAME, or an empty folder.
mount_at() {
    cd /
    mkdir -p "$aside/$1"
    parent=${2%/*}
    while [ -n "$parent" ] && [ ! -e "$parent" ]; do
        printf '%s\n' "$parent" >>"$aside/$1/made"
        parent=${parent%/*}
    done
    mkdir -p "${2%/*}/"
    if [ -e "$2" ] || [ -L "$2" ]; then mv "$2" "$aside/$1/hidden"; fi
    if [ -e "$aside/$3" ]; then mv "$aside/$3" "$2"; else mkdir -m "$4" "$2" && chown "$5" "$2"; fi
}

# unmount NUMBER TARGET [CACHE]
unmount() {
    cd /
    if [ -n "$3" ]; then mv "$2" "$aside/$3"; else rm -rf "$2"; fi
    if [ -e "$aside/$1/hidden" ] || [ -L "$aside/$1/hidden" ]; then mv "$aside/$1/hidden" "$2"; fi
    if [ -e "$aside/$1/made" ]; then
        while IFS= read -r parent; do rmdir "$parent" 2>/dev/null || :; done <"$aside/$1/made"
    fi
    rm -rf "${aside:?}/$1"
    rmdir "$aside" 2>/dev/null || :
}

# chmod_copied MODE TARGET: a second copy of the same sources tells which files were copied.
chmod_copied() {
    if [ -d "$2" ]; then
        cd "$aside-copy"
        find . -depth ! -name . ! -type l -exec sh -c 'cd "$0" && chmod "$@"' "$2" "$1" {} +
    else
        chmod "$1" "$2"
    fi
    cd /
    rm -rf "$aside-copy"
}

# write_file TARGET NAME TEXT MODE OWNER
write_file() {
    file=$1
    case $1 in */) file=$1$2 ;; *) [ ! -d "$1" ] || file=$1/$2 ;; esac
    mkdir -p "${file%/*}/"
    rm -f "$file"
    printf %s "$3" >"$file"
    case $5 in *:*) chown "$5" "$file" ;; *) chown "$5:$(id -u "$5" 2>/dev/null || echo "$5")" "$file" ;; esac
    chmod "$4" "$file"
}
