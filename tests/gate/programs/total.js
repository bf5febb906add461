/* NOTE: a < b && 7 is
   NOTE not 8 + 9 > code */
function total(items, a, b) {
  const note = `NOTE 1 + 2
    NOTE a < b && true`;
  let sum = 0; // NOTE 3 - 4
  if(a<b&&a!=b) return -1;
  for (const item of items) {
    if (item >= 10 || item === 3) {
      continue;
    }
    sum += item * 2 - 1;
  }
  console.log("NOTE 5 + 6" + note, /NOTE a < 3/, true);
  return sum;
}
module.exports = { total };
