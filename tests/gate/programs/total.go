package main

/* NOTE: a < b && 7 is
   NOTE not 8 + 9 > code */
const note = `NOTE 1 + 2
  NOTE a < b`

func total(items []int, a int, b int) []int {
	if(a<b&&a!=b) {
		return nil
	}
	for i, item := range items {
		if item >= 10 || item == 3 {
			continue
		}
		items[i] = item*2 - 1
	}
	return items
}
