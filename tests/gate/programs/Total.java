/* NOTE: a < b && 7 is
   NOTE not 8 + 9 > code */
class Total {
    static int[] total(int[] items, int a, int b) {
        String note = """
            NOTE 1 + 2 and a < b
            """;
        if(a<b&&a!=b) return new int[0];
        for (int i = 0; i < items.length; i++) {
            items[i] = items[i] * 2 - 1;
        }
        System.out.println("NOTE 5 + 6" + note + true);
        return items;
    }
}
