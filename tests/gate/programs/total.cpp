#include <vector>
/* NOTE: a < b && 7 is
   NOTE not 8 + 9 > code */
const char *note = R"(NOTE 1 + 2
  NOTE a < b )";
std::vector<int> total(std::vector<int> items, int a, int b) {
    if(a<b&&a!=b) return {};
    for (auto &item : items) {
        item = item >= 10 ? item * 2 : item - 1;
    }
    return items;
}
