//! Decides whether to coarsen, along which dimension and how far.

use trefoil_llvm::{Block, Opcode, Value, space};
use trefoil_protocol::{Target, Vendor};

use super::Bundle;
use super::variance::{Effect, Flow, Variance, effect};
use crate::shader::entry::{Entry, Source};
use crate::shader::optimize::Optimizer;
use crate::shader::runs::Runs;

/// The instructions and blocks that a coarsened kernel may have, which bounds the time to compile it.
const MAX_INSTRUCTIONS: usize = 3000;
const MAX_BLOCKS: usize = 100;
/// The 32-bit registers that a bundle may fill, and those that a work-item needs beside what it carries round loops.
const GPU_REGISTERS: u64 = 88;
const CPU_REGISTERS: u64 = 16;
const SCRATCH_REGISTERS: u64 = 8;
/// The cost of starting an invocation, and that of a barrier, in arithmetic instructions.
const START_COST: u64 = 16;
const BARRIER_COST: u64 = 8;
const ACCESS_COST: u64 = 4;
/// The part of the work that must be shared.
const LEAST_SHARED: f64 = 0.15;

/// Without a variance, the work-items must run one after the other.
pub fn choose(entry: &Entry, target: &Target, optimizer: &Optimizer) -> Option<(Bundle, Option<Variance>)> {
    let (function, extent) = (entry.function, entry.extent?);
    let required = entry.specialization.reshape.map(|reshape| reshape.items).filter(|&items| items > 1);
    if required.is_none() && !entry.specialization.long_launch {
        return None;
    }
    let size = function.instructions().map(|it| optimizer.size_of(it) as usize).sum::<usize>();
    let runs = Runs::of(function);
    let is_small = 2 * size <= MAX_INSTRUCTIONS && function.blocks().count() <= MAX_BLOCKS;
    let flow = is_small.then(|| Flow::new(function, |block| runs.is_in_loop(block))).flatten();
    let variance = |dimension| flow.as_ref()?.variance(&[entry.get(Source::LocalId(dimension))]);
    let lanes = target.sub_group_size;
    let is_adjacent = |dimension, variance: &Variance| match dimension {
        // A group's barriers are for work-items that share out the work by comparing their ids.
        _ if flow.as_ref().is_some_and(Flow::has_barriers) => false,
        // Neighbours compute much alike, but a GPU needs the lanes of a sub-group to read neighbouring words.
        0 => target.vendor == Vendor::Lavapipe || variance.varying.iter().all(|&it| global_bytes(it) <= 2),
        _ => true,
    };
    let bundle = |dimension, items, variance: Option<&Variance>| Bundle {
        dimension,
        items,
        adjacent: variance.is_some_and(|variance| is_adjacent(dimension, variance)),
    };
    if let Some(items) = required {
        // With work-items from neighbouring rows, a GPU's sub-group reads whole rows and still shares what they share.
        let by_rows = target.vendor != Vendor::Lavapipe && extent[1] % items == 0;
        let (dimension, variance) = (by_rows.into(), variance(by_rows.into()));
        return Some((bundle(dimension, items, variance.as_ref()), variance));
    }

    let (choices, registers, scratch): (&[u32], _, _) = match target.vendor {
        Vendor::Lavapipe => (&[4, 2], CPU_REGISTERS, 0),
        _ => (&[8, 4, 2], GPU_REGISTERS, SCRATCH_REGISTERS),
    };
    let candidates = (0..3).filter_map(|dimension: u8| {
        let fits = |items: u32| {
            let row: u32 = extent[..=dimension.into()].iter().product();
            extent[usize::from(dimension)] % items == 0 && (row / items) % lanes == 0
        };
        let variance = fits(2).then(|| variance(dimension))??;
        let words = carried_words(function, &variance) + scratch;
        let is_affordable =
            |items: u32| u64::from(items) * words <= registers && items as usize * size <= MAX_INSTRUCTIONS;
        let items = choices.iter().copied().find(|&items| fits(items) && is_affordable(items))?;
        let shared = shared_part(function, &variance, &runs);
        (shared >= LEAST_SHARED).then(|| (shared * (1.0 - 1.0 / f64::from(items)), dimension, items, variance))
    });
    let (_, dimension, items, variance) = candidates.max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some((bundle(dimension, items, Some(&variance)), Some(variance)))
}

/// The bytes that an instruction reads or writes in a buffer.
fn global_bytes(instruction: Value) -> u64 {
    let Some(index) = instruction.address_operand() else { return 0 };
    let data = if instruction.is_op(Opcode::Store) { instruction.operand(0) } else { instruction };
    match instruction.operand(index).ty().address_space() {
        Some(space::PRIVATE | space::LOCAL) => 0,
        _ => instruction.module().store_size_of(data.ty()),
    }
}

fn carried_words(function: Value, variance: &Variance) -> u64 {
    let module = function.module();
    let words = |ty| module.size_of(ty).div_ceil(4);
    let of_block =
        |block: Block| block.phis().filter(|phi| variance.varying.contains(phi)).map(|phi| words(phi.ty())).sum();
    let arrays = function.instructions().filter(|it| it.is_op(Opcode::Alloca)).map(|it| words(it.allocated_type()));
    function.blocks().map(of_block).max().unwrap_or(0) + arrays.sum::<u64>()
}

/// The part of a work-item's time that goes to what the others would repeat.
fn shared_part(function: Value, variance: &Variance, runs: &Runs) -> f64 {
    let (mut shared, mut total) = (START_COST as f64, START_COST as f64);
    for instruction in function.instructions() {
        let cost = match instruction.opcode() {
            Some(Opcode::Phi | Opcode::ExtractElement | Opcode::InsertElement | Opcode::ShuffleVector) => 0,
            Some(Opcode::ZExt | Opcode::Trunc | Opcode::BitCast) => 0,
            _ if effect(instruction, false) == Effect::Barrier => BARRIER_COST,
            _ if instruction.address_operand().is_some() => ACCESS_COST * u64::from(instruction.ty().lanes()),
            _ => instruction.ty().lanes().into(),
        };
        let time = cost as f64 * runs.get(instruction.block());
        total += time;
        if !variance.varying.contains(&instruction) {
            shared += time;
        }
    }
    shared / total
}
