# List what the agent's user can read, less the base system's files. Writes into the folder $out.
# The arguments are paths that the task names, which may lie among the system's.
# The array `mounts` has the volumes of a Compose task, which are file systems of their own.
skipped=()
for path in /proc /sys /dev /usr /lib* /bin /sbin /boot /etc /logs /var/lib/{apt,dpkg,pam,rpm} \
    /var/cache/{apt,debconf} /var/log/apt /root/.cache '/home/*/.cache' "$out"; do
    skipped+=(-path "$path" -o)
done
for name in site-packages dist-packages node_modules .cargo .rustup .npm .m2 .gradle; do
    skipped+=(-name "$name" -o)
done

{
    # An engine that gives a trial only some folders names them. The rest is not the task's.
    find ${SEATRIAL_FOLDERS:-/} "${mounts[@]}" -xdev \( "${skipped[@]}" -false \) -prune \
        -o -type f -readable -printf '%s %p\0'
    (($#)) && find "$@" -maxdepth 2 -type f -readable -printf '%s %p\0'
} >"$out/files" 2>/dev/null

find / -maxdepth 0 -readable -printf '' && : >"$out/listed"
env -0 >"$out/variables"
type -P python3 python git gzip base64 tar >"$out/programs"

# Every file in the history of each repository, reachable or not, up to $room bytes in all.
room=64000000
tr '\0' '\n' <"$out/files" | sed -n 's|^[0-9]* \(.*\.git\)/HEAD$|\1|p' |
    while IFS= read -r repository; do
        number=$((number + 1))
        git=(git -c safe.directory='*' --git-dir="$repository" cat-file)
        echo "$repository" >"$out/git-$number"
        "${git[@]}" --batch-all-objects --batch-check | sed -n 's/ blob .*//p' |
            "${git[@]}" --batch | head -c $((room > 0 ? room : 0)) >>"$out/git-$number"
        failed=${PIPESTATUS[0]}
        room=$((room - $(wc -c <"$out/git-$number")))
        # Without git, loose objects can still be read, but packed ones cannot.
        if ((room <= 0)) || { ((failed)) && compgen -G "$repository/objects/pack/*.pack" >/dev/null; }; then
            echo "$repository" >>"$out/unread-histories"
        fi
    done 2>/dev/null
exit 0
