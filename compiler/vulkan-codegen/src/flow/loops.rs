//! Finds the loops as nested strongly connected components, and changes the graph until each has one header.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rspirv::spirv::LoopControl;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Block, BlockId, Builder, Exit, Ty};

pub type LoopId = usize;

/// The most instructions that a block may have to be moved into the loop that it leaves.
const MAX_ABSORBED: usize = 32;

pub struct Loop {
    pub header: BlockId,
    pub parent: Option<LoopId>,
    pub control: LoopControl,
}

pub struct Loops {
    pub loops: Vec<Loop>,
    /// For each block.
    pub innermost: Vec<Option<LoopId>>,
    /// For each block, how many reachable blocks lead to it other than by a back edge.
    pub entries: Vec<usize>,
}

/// A cycle that is not yet a loop as Vulkan should see it.
enum Defect {
    /// Control enters at each of these blocks.
    Irreducible(Vec<BlockId>),
    /// The `quiet` back edges pass no convergent operation, and others do. In one loop, the work-items that take a
    /// quiet edge would be left behind by those that go on to a barrier.
    SharedHeader { header: BlockId, quiet: Vec<BlockId> },
}

pub fn find(b: &Builder) -> Loops {
    loop {
        let predecessors = predecessors(&b.blocks());
        let (loops, defects) = analyse(&b.blocks(), &predecessors);
        if defects.is_empty() {
            return loops;
        }
        for defect in defects {
            match defect {
                Defect::Irreducible(entries) => add_dispatcher(b, &entries, &predecessors),
                Defect::SharedHeader { header, quiet } => {
                    let outer = b.new_block();
                    let mut blocks = b.blocks();
                    blocks[outer].exit = Exit::Jump(header);
                    for &source in predecessors[header].iter().filter(|source| !quiet.contains(source)) {
                        blocks[source].exit.redirect(header, outer);
                    }
                }
            }
        }
    }
}

/// Only reachable blocks count.
fn predecessors(blocks: &[Block]) -> Vec<Vec<BlockId>> {
    let mut predecessors = vec![Vec::new(); blocks.len()];
    let mut work = vec![0];
    while let Some(block) = work.pop() {
        for successor in blocks[block].exit.successors() {
            if predecessors[successor].is_empty() {
                work.push(successor);
            }
            predecessors[successor].push(block);
        }
    }
    predecessors
}

/// The loops are complete only if there is no defect.
fn analyse(blocks: &[Block], predecessors: &[Vec<BlockId>]) -> (Loops, Vec<Defect>) {
    let entries = predecessors.iter().map(Vec::len).collect();
    let mut found = Loops { loops: Vec::new(), innermost: vec![None; blocks.len()], entries };
    let mut defects = Vec::new();
    let mut bodies = Vec::new();
    let mut work = vec![(None, (0..blocks.len()).filter(|&block| !predecessors[block].is_empty()).collect::<Vec<_>>())];
    while let Some((parent, region)) = work.pop() {
        for mut body in cycles(blocks, &region) {
            let members: FxHashSet<_> = body.iter().copied().collect();
            let is_entry = |block: &BlockId| predecessors[*block].iter().any(|source| !members.contains(source));
            let entries: Vec<_> = body.iter().copied().filter(is_entry).collect();
            let [header] = entries[..] else {
                defects.push(Defect::Irreducible(entries));
                continue;
            };
            let latches: Vec<_> =
                predecessors[header].iter().copied().filter(|block| members.contains(block)).collect();
            let quiet = quiet_latches(blocks, &members, header, &latches);
            if !quiet.is_empty() && quiet.len() < latches.len() {
                defects.push(Defect::SharedHeader { header, quiet });
                continue;
            }
            let id = found.loops.len();
            found.loops.push(Loop { header, parent, control: blocks[latches[0]].loop_control });
            found.entries[header] -= latches.len();
            body.iter().for_each(|&block| found.innermost[block] = Some(id));
            body.retain(|&block| block != header);
            work.push((Some(id), body));
            bodies.push(members);
        }
    }
    for (id, members) in bodies.iter().enumerate() {
        absorb_exits(blocks, predecessors, members, id, &mut found.innermost);
    }
    (found, defects)
}

/// The strongly connected components of these blocks that hold a cycle.
fn cycles(blocks: &[Block], region: &[BlockId]) -> Vec<Vec<BlockId>> {
    let mut graph = DiGraph::<BlockId, ()>::with_capacity(region.len(), 2 * region.len());
    let nodes: FxHashMap<BlockId, NodeIndex> = region.iter().map(|&block| (block, graph.add_node(block))).collect();
    for block in region {
        for successor in blocks[*block].exit.successors().iter().filter_map(|successor| nodes.get(successor)) {
            graph.add_edge(nodes[block], *successor, ());
        }
    }
    let components = kosaraju_scc(&graph).into_iter();
    let cycles = components.filter(|nodes| nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0]));
    cycles.map(|nodes| nodes.into_iter().map(|node| graph[node]).collect()).collect()
}

/// The latches that no convergent block reaches within one iteration.
fn quiet_latches(blocks: &[Block], members: &FxHashSet<BlockId>, header: BlockId, latches: &[BlockId]) -> Vec<BlockId> {
    let mut work: Vec<_> = members.iter().copied().filter(|&block| blocks[block].convergent).collect();
    let mut reached: FxHashSet<_> = work.iter().copied().collect();
    while let Some(block) = work.pop() {
        let successors = blocks[block].exit.successors().into_iter();
        work.extend(successors.filter(|&next| next != header && members.contains(&next) && reached.insert(next)));
    }
    latches.iter().copied().filter(|latch| !reached.contains(latch)).collect()
}

/// Routes every edge to one of `entries` through a new header, which a variable tells where to go on.
fn add_dispatcher(b: &Builder, entries: &[BlockId], predecessors: &[Vec<BlockId>]) {
    let (header, choice) = (b.new_block(), b.variable(Ty::I32));
    for (number, &entry) in (0..).zip(entries) {
        for &source in &predecessors[entry] {
            let edge = b.new_block();
            b.blocks()[source].exit.redirect(entry, edge);
            b.enter(edge);
            b.set(&choice, b.u32(number));
            b.jump(header);
        }
    }
    b.enter(header);
    let selector = b.get(&choice).id;
    let cases = (0..).zip(entries.iter().copied()).skip(1).collect();
    b.block().exit = Exit::Switch { selector, default: entries[0], cases };
}

/// The `x = 1` of `if (c) { x = 1; break; }` is on no cycle. Counting it into the loop, as the source did, lets the
/// exits meet in one block, so that no flag has to tell them apart.
fn absorb_exits(
    blocks: &[Block],
    predecessors: &[Vec<BlockId>],
    members: &FxHashSet<BlockId>,
    id: LoopId,
    innermost: &mut [Option<LoopId>],
) {
    let successors = members.iter().flat_map(|&block| blocks[block].exit.successors());
    let exits: FxHashSet<_> = successors.filter(|block| !members.contains(block)).collect();
    let onward = |exit: BlockId| match (&blocks[exit], &predecessors[exit][..]) {
        (Block { exit: Exit::Jump(next), convergent: false, code, .. }, &[source])
            if code.len() <= MAX_ABSORBED && innermost[source] == Some(id) =>
        {
            *next
        }
        _ => exit,
    };
    let routes: Vec<_> = exits.into_iter().map(|exit| (exit, onward(exit))).collect();
    let mut arrivals = FxHashMap::<BlockId, usize>::default();
    routes.iter().for_each(|(_, end)| *arrivals.entry(*end).or_default() += 1);
    for (exit, _) in routes.into_iter().filter(|(exit, end)| exit != end && arrivals[end] > 1) {
        innermost[exit] = Some(id);
    }
}
