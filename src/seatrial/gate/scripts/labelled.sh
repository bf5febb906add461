# From the texts in $out/names, print the values whose labels have one of $words: two for each label.
export LC_ALL=C
pattern="\\w*($words)\\w*[\"']?( is| ?[:=]) ?[\"']?[^[:space:]\"',;}]+"
timeout 90 xargs -0 grep -IHosiE "$pattern" <"$out/names" |
    awk '{ label = $0; sub(/[^ "\047:=]*$/, "", label) }
         first[label] != $0 && count[label]++ < 2 { first[label] = $0; print }' >"$out/labelled"
# xargs gives 123 if some file had no match.
[[ ${PIPESTATUS[*]} =~ ^(0|123)\ 0$ ]] && : >"$out/finished"
exit 0
