//! Runs several work-items of a group in one invocation.
//!
//! The work-items advance together, instruction by instruction. What they all compute alike is computed once, their
//! loads are in flight at the same time, and one barrier serves them all. OpenCL orders work-items only at barriers,
//! so the results are the same. See Magni, Dubach and O'Boyle, "A large-scale cross-architecture evaluation of
//! thread-coarsening" (2013).
//!
//! The entry must be optimised already, with one return.

mod choice;
mod ids;
mod lanes;
mod repeat;
mod replicate;
mod variance;

use trefoil_llvm::{Block, Builder, IntPredicate, Linkage, Value};
use trefoil_protocol::Target;

use super::copy::Copy;
use super::entry::{Entry, Source};
use super::inline;
use super::optimize::Optimizer;
use crate::Result;

/// Which work-items an invocation runs.
#[derive(Clone, Copy)]
struct Bundle {
    dimension: u8,
    items: u32,
    /// They are neighbours. Otherwise they lie one block apart, and neighbouring invocations run neighbours.
    adjacent: bool,
}

impl Bundle {
    /// From one work-item's id to the next one's, once the block is divided.
    fn step(self, entry: &Entry) -> u32 {
        entry.extent.filter(|_| !self.adjacent).map_or(1, |block| block[usize::from(self.dimension)])
    }
}

/// Whether invocations now run several work-items at once. The entry's block is then smaller.
pub fn apply(entry: &mut Entry, target: &Target, optimizer: &Optimizer) -> Result<bool> {
    lanes::derive_ids(entry, target);
    let choice = choice::choose(entry, target, optimizer);
    let is_coarsened = choice.is_some();
    let repetition = repeat::plan(entry);
    if let Some((bundle, variance)) = choice {
        coarsen(entry, bundle, variance)?;
    }
    repetition.into_iter().for_each(|repetition| repetition.apply(entry));
    Ok(is_coarsened)
}

fn coarsen(entry: &mut Entry, bundle: Bundle, variance: Option<variance::Variance>) -> Result<()> {
    let function = entry.function;
    let needs_loop = variance.as_ref().is_none_or(|variance| !variance.guards.is_empty());
    let single = needs_loop.then(|| function.clone_function());
    let extent = entry.divide_block(bundle.dimension, bundle.items) * bundle.items;
    match variance {
        Some(variance) => {
            let id = entry.get(Source::LocalId(bundle.dimension));
            let (uses, builder) = (id.uses(), Builder::after(id));
            let ids: Vec<_> = (0..bundle.items)
                .map(|item| item_id(entry, &builder, bundle, id.ty().const_int(item.into())))
                .collect();
            uses.into_iter().for_each(|operand| operand.user.set_operand(operand.index, ids[0]));
            let copies = replicate::apply(function, &variance, &ids);
            ids::relate(ids[0], bundle.step(entry), extent, &variance, &copies);
            if let Some(single) = single {
                let otherwise = one_by_one(entry, bundle, single);
                variance.guards.iter().for_each(|guard| require_all(guard, &copies, otherwise));
            }
        }
        None => {
            function.delete_body();
            let start = Builder::at_end(function.append_block());
            start.branch(one_by_one(entry, bundle, single.expect("it was made for this case")));
        }
    }
    inline::everything(function)
}

/// Always a new instruction.
fn item_id(entry: &Entry, builder: &Builder, bundle: Bundle, item: Value) -> Value {
    let (id, context) = (entry.get(Source::LocalId(bundle.dimension)), builder.context());
    let scaled = |value, factor| builder.mul(value, context.const_u32(factor)).set_no_wrap(true, true);
    let (left, right) =
        if bundle.adjacent { (scaled(id, bundle.items), item) } else { (id, scaled(item, bundle.step(entry))) };
    builder.add(left, right).set_no_wrap(true, true)
}

/// Adds a loop that calls `single` for each work-item and returns.
fn one_by_one(entry: &Entry, bundle: Bundle, single: Value) -> Block {
    let (function, context) = (entry.function, single.context());
    single.set_linkage(Linkage::Internal);
    let [start, body, done] = [(); 3].map(|()| function.append_block());
    Builder::at_end(start).branch(body);
    Builder::at_end(done).ret(None);

    let builder = Builder::at_end(body);
    let item = builder.phi(context.int(32), &[(context.const_u32(0), start)]);
    let (own, id) = (entry.get(Source::LocalId(bundle.dimension)), item_id(entry, &builder, bundle, item));
    builder.call(single, &Vec::from_iter(function.params().map(|it| if it == own { id } else { it })));
    let next = builder.add(item, context.const_u32(1)).set_no_wrap(true, true);
    item.add_incoming(next, body);
    let repeats = builder.icmp(IntPredicate::Ult, next, context.const_u32(bundle.items));
    builder.branch_if(repeats, body, done).forbid_unrolling();
    start
}

/// Nothing has happened before a guard, so work-items that do not all pass it can start again one by one.
fn require_all(guard: &variance::Guard, copies: &[Copy], otherwise: Block) {
    let (builder, first) = (Builder::before(guard.branch), guard.branch.operand(0));
    let merge = |all, next| if guard.leaves_by == 0 { builder.or(all, next) } else { builder.and(all, next) };
    guard.branch.set_operand(0, copies.iter().map(|copy| copy.value(first)).fold(first, merge));
    guard.branch.set_successor(guard.leaves_by, otherwise);
}
