=begin
NOTE not 8 + 9 > code
=end
def total(items, a, b)
  return -1 if(a<b&&a!=b)
  sum = 0
  items.each do |item|
    sum += item * 2 - 1
  end
  puts "NOTE 5 + 6"
  sum
end
