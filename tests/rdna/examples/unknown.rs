//! Lists the instructions of a disassembly on standard input that the executor would refuse, one of each name.

use std::collections::BTreeMap;

fn main() -> std::io::Result<()> {
    let mut refused = BTreeMap::new();
    for line in std::io::stdin().lines() {
        let line = line?;
        let text = line.split([';', '/']).next().unwrap_or_default().trim();
        let name = text.split(' ').next().unwrap_or_default();
        if line.starts_with('\t') && name.starts_with(char::is_alphabetic) {
            if let Err(reason) = rdna::knows(text) {
                refused.entry((name.to_owned(), reason)).or_insert_with(|| text.to_owned());
            }
        }
    }
    for ((_, reason), text) in refused {
        println!("{text}: {reason}");
    }
    Ok(())
}
