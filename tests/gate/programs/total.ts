/* NOTE: a < b && 7 is
   NOTE not 8 + 9 > code */
export function total(items: Array<number>, a: number, b: number): number[] {
  const note: string = `NOTE 1 + 2
    NOTE a < b`;
  let sum = 0;
  if(a<b&&a!=b) return [];
  for (const item of items) {
    sum += item >= 10 ? item * 2 : item - 1;
  }
  return [sum, note.length];
}
