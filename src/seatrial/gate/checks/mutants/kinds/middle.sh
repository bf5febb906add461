# Raise each digit in one block at the middle of $file, or each letter if it has no such digit.
block=$(($(wc -c <"$file") / 8192))
middle() { dd if="$file" bs=4096 skip="$block" count=1 2>/dev/null; }
if middle | grep -aq '[1-8]'; then
    sets=(1-8 2-9)
elif middle | grep -aq '[0a-yA-Y]'; then
    sets=(0a-yA-Y 1b-zB-Z)
else
    exit 1
fi
middle | LC_ALL=C tr "${sets[@]}" | dd of="$file" bs=4096 seek="$block" conv=notrunc 2>/dev/null
