//! A guess of how often each block runs.

use rustc_hash::FxHashMap;
use trefoil_llvm::{Block, Value};

/// Turns that a loop of unknown length is taken to make.
const LOOP_TURNS: u64 = 32;

#[derive(Default)]
pub struct Runs(FxHashMap<Block, u64>);

impl Runs {
    pub fn of(function: Value) -> Self {
        Self(function.loop_blocks().iter().map(|it| (it.block, it.runs.unwrap_or(LOOP_TURNS))).collect())
    }

    pub fn get(&self, block: Block) -> f64 {
        self.0.get(&block).map_or(1.0, |&runs| runs as f64)
    }

    pub fn is_in_loop(&self, block: Block) -> bool {
        self.0.contains_key(&block)
    }
}
