#!/bin/bash
# NOTE 7 -lt 8
a=$1 b=$2 sum=0
if ((a<b&&a!=b)); then
    echo "NOTE 1 == 2
      NOTE 3 -le 4" 2>&1
    exit 1
fi
cat <<END
NOTE 5 == 6
END
while read -r item; do
    [ "$item" -ge 10 ] && [ -z "$b" ] && continue
    test "$item" -ne 3 || continue
    sum="$((sum + item * 2))"
done
awk '
  $1 >= 5 { print "NOTE 1 < 2" }
' | head -n 4
python3 - <<'END'
print(3 == 4)  # NOTE 1 + 2
END
