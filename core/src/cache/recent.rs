//! A map that forgets what was used longest ago.

use std::collections::VecDeque;

/// For the few dozen entries that it holds, a scan beats hashing.
pub(crate) struct Recent<K, V> {
    /// The latest first, each with its weight.
    entries: VecDeque<(K, V, usize)>,
    limit: usize,
}

impl<K: PartialEq, V: Clone> Recent<K, V> {
    /// `limit` bounds the sum of the weights, though the latest entry always stays.
    pub const fn new(limit: usize) -> Self {
        Self { entries: VecDeque::new(), limit }
    }

    pub fn get(&mut self, key: &K) -> Option<V> {
        let entry = self.entries.remove(self.entries.iter().position(|entry| entry.0 == *key)?)?;
        let value = entry.1.clone();
        self.entries.push_front(entry);
        Some(value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        self.entries.iter().map(|(key, value, _)| (key, value))
    }

    /// Returns the values that made room for this one.
    pub fn insert(&mut self, key: K, value: V, weight: usize) -> Vec<V> {
        let replaced = self.entries.iter().position(|entry| entry.0 == key).and_then(|at| self.entries.remove(at));
        let mut total = weight;
        let fits = |entry: &&(K, V, usize)| {
            total += entry.2;
            total <= self.limit
        };
        let kept = self.entries.iter().take_while(fits).count();
        let forgotten = self.entries.drain(kept..).chain(replaced).map(|entry| entry.1).collect();
        self.entries.push_front((key, value, weight));
        forgotten
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_entry_unused_for_longest_goes_first() {
        let mut recent = Recent::new(10);
        recent.insert('a', 1, 4);
        recent.insert('b', 2, 4);
        recent.insert('b', 3, 4);
        assert_eq!(recent.get(&'a'), Some(1));
        recent.insert('c', 4, 4);
        assert_eq!(['a', 'b', 'c'].map(|key| recent.get(&key)), [Some(1), None, Some(4)]);
        recent.insert('d', 5, 11);
        assert_eq!(['a', 'c', 'd'].map(|key| recent.get(&key)), [None, None, Some(5)]);
    }
}
