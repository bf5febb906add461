# NOTE 7 < 8
my ($a, $b) = @ARGV;
print "NOTE 1 + 2
  NOTE 3 < 4";
if ($a < $b && $a != 3) {
    print($a * 2 - 1);
}
