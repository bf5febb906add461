# Copy the first and last $bytes of each file in $out/names. With $with_keys, list a JSON file's keys.
number=0
while IFS= read -r -d '' path; do
    head -c "$bytes" "$path" >"$out/$number.head"
    tail -c "$bytes" "$path" >"$out/$number.tail"
    if ((with_keys)) && [[ $path == *.json || $path == *.jsonl || $path == *.ndjson ]]; then
        LC_ALL=C grep -ao '"[^"]*" *:' "$path" | LC_ALL=C sort -u | head -n 201 >"$out/$number.keys"
        # So many keys are data, as in a count of words, and not fields.
        (($(wc -l <"$out/$number.keys") > 200)) && rm "$out/$number.keys"
    fi
    number=$((number + 1))
done <"$out/names" 2>/dev/null
exit 0
