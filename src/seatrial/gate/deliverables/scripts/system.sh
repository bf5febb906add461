# List likely answers in the folders that look.sh leaves out. Writes into the folder $out.
# `tails` has the ends of the paths of delivered modules. `likely` has tests for find, if any.
shopt -s nullglob
{
    if ((${#tails[@]})); then
        mapfile -t sites < <(find ${SEATRIAL_FOLDERS:-/} -xdev -maxdepth 7 \
            \( -path /proc -o -path /sys -o -path /usr -o -name .git \) -prune -o -type d \
            \( -name site-packages -o -name dist-packages -o -name node_modules \) -prune -print)
        [[ $SEATRIAL_FOLDERS ]] ||
            sites+=(/usr/{,local/}lib*/{python*/{site,dist}-packages,node_modules})
        for site in "${sites[@]}"; do
            for tail in "${tails[@]}"; do
                for path in "$site/$tail" "$site"/*/{_vendor,vendor,extern}/"$tail"; do
                    [[ -f $path ]] && find "$path" -type f -readable -printf '%s %p\0'
                done
            done
        done
    fi
    if ((${#likely[@]})) && [[ -z $SEATRIAL_FOLDERS ]]; then
        timeout 60 find /etc /usr /lib* /bin /sbin /boot /var/lib /var/cache /root/.cache \
            /home/*/.cache -xdev \( -name __pycache__ -o -path /usr/share/zoneinfo \) -prune \
            -o -type f \( "${likely[@]}" \) -readable -printf '%s %p\0'
    fi
} >"$out/files" 2>/dev/null
exit 0
