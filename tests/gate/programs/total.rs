/* NOTE: a < b && 7 is
   NOTE not 8 + 9 > code */
pub fn total(items: &[f64], a: i32, b: i32) -> Vec<f64> {
    let mut all = vec![0.0; 2];
    if(a<b&&a!=b) { return all; }
    for item in items {
        if let Some(last) = all.last() {
            println!("NOTE 1 + 2
                NOTE a < b {}", last + 1.0);
        }
        all.push(item * 2.0 - (1.5, 3).0);
    }
    all
}
