//! Finds what differs between work-items whose local ids differ in one dimension.

use std::iter::successors;

use rustc_hash::{FxHashMap, FxHashSet};
use trefoil_llvm::{AtomicOp, Block, Opcode, Ordering, Value};

use crate::calls::source_name;

pub struct Variance {
    /// The instructions that each work-item runs for itself, those of the regions included.
    pub varying: FxHashSet<Value>,
    pub regions: Vec<Region>,
    pub guards: Vec<Guard>,
}

/// Blocks through which work-items take their own ways. The one way in is the terminator of `entry`, and all ways
/// out lead to `exit`. Neither is among the blocks.
pub struct Region {
    pub entry: Block,
    pub blocks: Vec<Block>,
    pub exit: Block,
}

/// A test of the ids at the kernel's start, by which some work-items return at once. Most bundles pass it as a whole.
pub struct Guard {
    pub branch: Value,
    /// The successor that returns.
    pub leaves_by: u32,
}

impl Variance {
    /// Whether each terminator belongs to one guard or region at most.
    fn parts_are_apart(&self) -> bool {
        let mut seen: FxHashSet<_> = self.guards.iter().map(|guard| guard.branch.block()).collect();
        self.regions.iter().all(|region| region.blocks.iter().chain([&region.entry]).all(|&block| seen.insert(block)))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    /// Once is as good as many times with the same operands.
    Repeatable,
    /// Each work-item has its own.
    Own,
    Barrier,
    /// Each work-item has its own, and the lanes of a sub-group must reach it together.
    Collective,
    /// It may wait for another work-item, or see which invocation runs it.
    Forbidden,
}

pub fn effect(instruction: Value, in_loop: bool) -> Effect {
    if let Some(callee) = instruction.callee() {
        return match source_name(callee).as_str() {
            "__trefoil_barrier" => Effect::Barrier,
            "__trefoil_sub_group_barrier" => Effect::Collective,
            name if name.starts_with("__spirv_op_GroupNonUniform") => Effect::Collective,
            name if name.contains("sub_group") || name.contains("Group") => Effect::Forbidden,
            name if name == "__trefoil_fence" || name.starts_with("__trefoil_image") => Effect::Repeatable,
            _ if callee.intrinsic_name().is_some() || instruction.is_pure() => Effect::Repeatable,
            _ => Effect::Forbidden,
        };
    }
    match instruction.opcode() {
        Some(Opcode::Alloca) => Effect::Own,
        Some(Opcode::AtomicRMW) if instruction.atomic_op() != Some(AtomicOp::Xchg) => {
            if in_loop && instruction.is_used() { Effect::Forbidden } else { Effect::Own }
        }
        Some(Opcode::AtomicRMW | Opcode::AtomicCmpXchg) => Effect::Forbidden,
        Some(Opcode::Load | Opcode::Store) if instruction.is_volatile() => Effect::Forbidden,
        Some(Opcode::Load | Opcode::Store) if instruction.ordering() != Ordering::NotAtomic => Effect::Forbidden,
        _ => Effect::Repeatable,
    }
}

/// What the analyses of all dimensions share.
pub struct Flow {
    function: Value,
    dominators: FxHashMap<Block, Block>,
    post_dominators: FxHashMap<Block, Block>,
    own: Vec<Value>,
    barriers: FxHashSet<Block>,
}

impl Flow {
    /// `None` if work-items cannot share an invocation.
    pub fn new(function: Value, is_in_loop: impl Fn(Block) -> bool) -> Option<Self> {
        let (mut own, mut barriers, mut collectives) = (Vec::new(), FxHashSet::default(), Vec::new());
        for instruction in function.instructions() {
            match effect(instruction, is_in_loop(instruction.block())) {
                Effect::Repeatable => {}
                Effect::Own => own.push(instruction),
                Effect::Barrier => drop(barriers.insert(instruction.block())),
                Effect::Collective => collectives.push(instruction),
                Effect::Forbidden => return None,
            }
        }
        // With barriers there are no guards and no adjacent work-items, either of which would take a sub-group apart.
        if !collectives.is_empty() && barriers.is_empty() {
            return None;
        }
        own.extend(collectives);
        let dominators = function.dominators().into_iter().collect();
        Some(Self {
            function,
            dominators,
            post_dominators: function.post_dominators().into_iter().collect(),
            own,
            barriers,
        })
    }

    pub fn has_barriers(&self) -> bool {
        !self.barriers.is_empty()
    }

    /// `None` if a barrier may be reached by some of the work-items only.
    pub fn variance(&self, ids: &[Value]) -> Option<Variance> {
        let mut candidates = if self.has_barriers() { Vec::new() } else { self.guards() };
        let mut variance = Variance { varying: FxHashSet::default(), regions: Vec::new(), guards: Vec::new() };
        let mut covered = FxHashSet::default();
        let mut pending = Vec::from_iter(ids.iter().flat_map(|id| id.users()).chain(self.own.iter().copied()));
        while let Some(instruction) = pending.pop() {
            if instruction.condition().is_none() {
                if variance.varying.insert(instruction) {
                    pending.extend(instruction.users());
                }
            } else if let Some(index) = candidates.iter().position(|guard| guard.branch == instruction) {
                covered.insert(instruction.block());
                variance.guards.push(candidates.swap_remove(index));
            } else if !covered.contains(&instruction.block()) {
                let region = self.region_around(instruction.block())?;
                covered.extend(region.blocks.iter().chain([&region.entry]));
                pending.extend(region.blocks.iter().flat_map(|block| block.instructions()).chain(region.exit.phis()));
                let blocks: FxHashSet<_> = region.blocks.iter().collect();
                variance.regions.retain(|inner| {
                    let starts_within = inner.entry == region.entry || blocks.contains(&inner.entry);
                    !(starts_within && inner.blocks.iter().all(|block| blocks.contains(block)))
                });
                variance.regions.push(region);
            }
        }
        (variance.parts_are_apart() && !self.splits_barrier(&variance)).then_some(variance)
    }

    fn splits_barrier(&self, variance: &Variance) -> bool {
        let mut inner = variance.regions.iter().flat_map(|region| &region.blocks);
        inner.any(|block| self.barriers.contains(block))
            || variance.varying.iter().any(|&instruction| effect(instruction, false) == Effect::Barrier)
    }

    fn guards(&self) -> Vec<Guard> {
        let returns = |block: &Block| block.first_instruction().is_some_and(|first| first.is_op(Opcode::Ret));
        let (mut guards, mut next) = (Vec::new(), self.function.entry_block());
        while let Some(block) =
            next.filter(|block| block.predecessors().len() < 2 && block.instructions().all(Value::is_pure))
        {
            let targets = block.successors();
            let branch = block.terminator().filter(|branch| branch.is_op(Opcode::Br) && targets.len() == 2);
            let (Some(branch), Some(leaves_by)) = (branch, targets.iter().position(returns)) else { break };
            guards.push(Guard { branch, leaves_by: leaves_by as u32 });
            next = Some(targets[1 - leaves_by]);
        }
        guards
    }

    /// The first region that holds the block's terminator, going outward.
    fn region_around(&self, block: Block) -> Option<Region> {
        let chain = |tree: &'_ FxHashMap<Block, Block>, first| -> Vec<_> {
            successors(Some(first), |block| tree.get(block).copied()).collect()
        };
        chain(&self.dominators, block).into_iter().find_map(|entry| {
            let exits = chain(&self.post_dominators, entry).into_iter().skip(1);
            exits.map_while(|exit| between(entry, exit)).find(|region| {
                let blocks: FxHashSet<_> = region.blocks.iter().chain([&entry]).collect();
                let is_closed = |block: &Block| block.predecessors().iter().all(|from| blocks.contains(from));
                blocks.contains(&block) && region.blocks.iter().all(is_closed)
            })
        })
    }
}

/// `None` if a way leads back to the entry.
fn between(entry: Block, exit: Block) -> Option<Region> {
    let (mut blocks, mut seen) = (Vec::new(), FxHashSet::from_iter([exit]));
    let mut pending = entry.successors();
    while let Some(block) = pending.pop() {
        if block == entry {
            return None;
        }
        if seen.insert(block) {
            blocks.push(block);
            pending.extend(block.successors());
        }
    }
    Some(Region { entry, blocks, exit })
}
