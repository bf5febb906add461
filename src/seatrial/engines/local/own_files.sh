# An apt hook, which reads the paths of the packages that are about to be unpacked.
# dpkg backs up each file that it replaces, owner and all, which an ordinary user's sandbox cannot
# do for a file of the host's root. So put a copy in the place of each such file.
set -e
copies=$(mktemp)
while read -r package; do
    dpkg-deb --fsys-tarfile "$package" | tar --list --quoting-style=literal
done | while IFS= read -r path; do
    path=/${path#./}
    if [ -L "$path" ] || { [ -f "$path" ] && [ ! -O "$path" ]; }; then printf '%s\0' "$path"; fi
done | tar --create --file "$copies" --absolute-names --hard-dereference --ignore-failed-read \
    --null --files-from -
tar --extract --file "$copies" --absolute-names --no-same-owner
rm "$copies"
