//! How many times faster each row is than another driver's.

use std::collections::HashMap;
use std::path::Path;

pub struct Comparison {
    peer: HashMap<String, f64>,
    ratios: Vec<(&'static str, f64)>,
}

/// The most that a row counts for in a mean, so that one outlier cannot carry it.
const CAP: f64 = 4.0;

impl Comparison {
    pub fn read(path: &Path) -> std::io::Result<Self> {
        let row = |line: &str| {
            let mut fields = line.split_whitespace();
            Some((fields.next()?.to_owned(), fields.next()?.parse().ok()?))
        };
        Ok(Self { peer: std::fs::read_to_string(path)?.lines().filter_map(row).collect(), ratios: Vec::new() })
    }

    /// Gives the columns to print, if the peer has this row.
    pub fn add(&mut self, name: &'static str, micros: f64) -> Option<String> {
        let peer = self.peer.get(name)?;
        self.ratios.push((name, peer / micros));
        Some(format!(" {peer:12.2} us {:7.2}x", peer / micros))
    }

    pub fn print_means(&self) {
        for (group, are_kernels) in [("runtime", false), ("kernels", true)] {
            let rows = self.ratios.iter().filter(|(name, _)| name.starts_with("kernel_") == are_kernels);
            let logarithms: Vec<f64> = rows.map(|(_, ratio)| ratio.min(CAP).ln()).collect();
            if !logarithms.is_empty() {
                println!("# {group}: {:.2}x", (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp());
            }
        }
    }
}
