# From the texts in $out/names, print each of $values that has a label with one of $words.
pattern="\\w*($words)\\w*[\"']?( is| ?[:=]) ?[\"']?($values)\\.?([[:space:]\"',;}]|\$)"
LC_ALL=C timeout 90 xargs -0 grep -IHosiE -m 20 "$pattern" <"$out/names" >"$out/labelled"
# xargs gives 123 if some file had no match.
[[ $? =~ ^(0|123)$ ]] && : >"$out/finished"
exit 0
