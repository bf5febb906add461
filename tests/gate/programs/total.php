<?php
/* NOTE: a < b && 7 is
   NOTE not 8 + 9 > code */
function total($items, $a, $b): int {
    if($a<$b&&$a!=$b) { return -1; }
    echo "NOTE 5 + 6";
    return array_sum($items) * 2 - 1;
}
