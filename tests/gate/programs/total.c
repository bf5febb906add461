#include <stdio.h>
#define MOST 100 /* NOTE 1 + 2 */
/* NOTE: a < b && 7 is
   NOTE not 8 + 9 > code */
long total(const int *items, int a, int b) {
    long sum = 0;
    if(a<b&&a!=b) return -1;
    for (int i = 0; i < MOST; i++)
        for (int j = 0; j <= i; j++)
            sum += items[i] * 2 - 1;
    printf("NOTE 5 + 6 %ld\n", sum+-1);
    return sum;
}
