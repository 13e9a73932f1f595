//! Arranges a reducible graph as a tree of loops, ifs and switches, with each block in it once.
//!
//! Control leaves a subtree by `break`, `continue` or `return`, or it falls out at the end on its way to a *pending*
//! block. A pending block is placed as soon as every edge to it is pending, which is where its paths reconverge. If it
//! is the only pending block, it simply follows; this covers ordinary ifs and loops. Otherwise it is guarded by a flag
//! that the edges to it set.

use std::collections::BTreeMap;

use rspirv::spirv::{LoopControl, Word};

use super::loops::{LoopId, Loops};
use crate::ir::{Block, BlockId, Exit};

/// Deeper than this, blocks are guarded side by side instead of nested. Lavapipe ignores conditions past 80 levels.
const MAX_DEPTH: usize = 32;

/// A subtree of so few blocks nests even past [`MAX_DEPTH`], so that a long else-if chain needs no flags within its arms.
const MAX_SMALL: usize = 16;

/// A return that more blocks lead to is placed like any block, since Mesa nests whatever follows an early return.
const MAX_EARLY_RETURNS: usize = 8;

pub enum Node {
    Code(BlockId),
    If {
        condition: Word,
        then: Vec<Node>,
        otherwise: Vec<Node>,
    },
    /// The first arm is the default.
    Switch {
        selector: Word,
        arms: Vec<(Vec<u32>, Vec<Node>)>,
    },
    Loop(Vec<Node>, LoopControl),
    /// Runs if the block's flag is set.
    Guard(BlockId, Vec<Node>),
    SetFlag(BlockId, bool),
    Break,
    Continue,
    Return,
}

pub struct Tree {
    pub nodes: Vec<Node>,
    /// For each block, whether a guard tests its flag. Other flags need not exist.
    pub guarded: Vec<bool>,
}

/// Blocks that control is on its way to, each with the number of edges that it stands for.
type Pending = BTreeMap<BlockId, usize>;

/// Where in the tree a subtree goes.
#[derive(Clone, Copy)]
struct Place {
    within: Option<LoopId>,
    depth: usize,
}

impl Place {
    fn deeper(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }
}

struct Structurer<'a> {
    blocks: &'a [Block],
    loops: &'a Loops,
    guarded: Vec<bool>,
    /// For each loop, where its breaks lead.
    breaks: Vec<Pending>,
}

pub fn build(blocks: &[Block], loops: &Loops) -> Tree {
    let breaks = vec![Pending::new(); loops.loops.len()];
    let mut structurer = Structurer { blocks, loops, guarded: vec![false; blocks.len()], breaks };
    let nodes = structurer.sequence(0, Place { within: None, depth: 0 }, true).0;
    Tree { nodes, guarded: structurer.guarded }
}

fn merge(pending: &mut Pending, more: Pending) {
    for (block, edges) in more {
        *pending.entry(block).or_default() += edges;
    }
}

impl Structurer<'_> {
    /// `first` and whatever only it leads to. The body of a loop or of the function is `whole`: it leaves nothing to
    /// its parent, however deep it is.
    fn sequence(&mut self, first: BlockId, place: Place, whole: bool) -> (Vec<Node>, Pending) {
        let mut nodes = Vec::new();
        let mut pending = self.statement(first, place, &mut nodes);
        while let Some((&next, _)) = pending
            .iter()
            .find(|&(&block, &edges)| edges == self.loops.entries[block] && (whole || self.fits(block, place)))
        {
            pending.remove(&next);
            if pending.is_empty() {
                pending = self.statement(next, place, &mut nodes);
            } else {
                let (body, more) = self.sequence(next, place.deeper(), false);
                nodes.push(Node::Guard(next, body));
                merge(&mut pending, more);
            }
        }
        let mut flagged = Vec::new();
        for node in &nodes {
            if let Node::Guard(block, _) = *node {
                self.guarded[block] = true;
                flagged.push(Node::SetFlag(block, false));
            }
        }
        nodes.splice(0..0, flagged);
        (nodes, pending)
    }

    /// Whether `first` and whatever only it leads to may be nested here.
    fn fits(&self, first: BlockId, place: Place) -> bool {
        if place.depth < MAX_DEPTH {
            return true;
        }
        let (mut work, mut arrivals) = (vec![first], Pending::from([(first, self.loops.entries[first])]));
        for _ in 0..MAX_SMALL {
            let Some(block) = work.pop() else { break };
            for successor in self.blocks[block].exit.successors() {
                let edges = arrivals.entry(successor).or_default();
                *edges += 1;
                if *edges == self.loops.entries[successor] {
                    work.push(successor);
                }
            }
        }
        work.is_empty()
    }

    /// One block with its branch, or the whole loop that it heads.
    fn statement(&mut self, block: BlockId, place: Place, nodes: &mut Vec<Node>) -> Pending {
        if let Some(id) = self.loops.innermost[block].filter(|&id| Some(id) != place.within) {
            return self.whole_loop(id, place, nodes);
        }
        nodes.push(Node::Code(block));
        match self.blocks[block].exit {
            Exit::Return => {
                nodes.push(Node::Return);
                Pending::new()
            }
            Exit::Jump(target) => self.jump(target, 1, place, nodes),
            Exit::Branch { then, otherwise, .. } if then == otherwise => self.jump(then, 1, place, nodes),
            Exit::Branch { condition, then, otherwise } => self.branch(condition, [then, otherwise], place, nodes),
            Exit::Switch { selector, default, ref cases } => {
                let mut targets = BTreeMap::<BlockId, Vec<u32>>::new();
                for &(value, target) in cases.iter().filter(|case| case.1 != default) {
                    targets.entry(target).or_default().push(value);
                }
                let mut pending = Pending::new();
                let arms = [(default, Vec::new())].into_iter().chain(targets).map(|(target, values)| {
                    let (body, more) = self.arm(target, place);
                    merge(&mut pending, more);
                    (values, body)
                });
                nodes.push(Node::Switch { selector, arms: arms.collect() });
                pending
            }
        }
    }

    fn branch(&mut self, condition: Word, targets: [BlockId; 2], place: Place, nodes: &mut Vec<Node>) -> Pending {
        // An arm that does not fall out needs no else beside it. `if (c) break;` is the form that drivers analyse.
        let rank = |target| match self.leaving(target, place) {
            Some(Node::Continue) => 1,
            Some(_) => 0,
            None => 2,
        };
        let first = usize::from(rank(targets[1]) < rank(targets[0]));
        let mut arms = [Vec::new(), Vec::new()];
        let mut pending;
        (arms[first], pending) = self.arm(targets[first], place);
        let falls_out = !pending.is_empty();
        if falls_out {
            let (body, more) = self.arm(targets[1 - first], place);
            arms[1 - first] = body;
            merge(&mut pending, more);
        }
        let [then, otherwise] = arms;
        nodes.push(Node::If { condition, then, otherwise });
        if falls_out { pending } else { self.jump(targets[1 - first], 1, place, nodes) }
    }

    fn arm(&mut self, target: BlockId, place: Place) -> (Vec<Node>, Pending) {
        if self.loops.entries[target] == 1 && self.fits(target, place) && self.leaving(target, place).is_none() {
            return self.sequence(target, place.deeper(), false);
        }
        let mut nodes = Vec::new();
        let pending = self.jump(target, 1, place, &mut nodes);
        (nodes, pending)
    }

    fn whole_loop(&mut self, id: LoopId, place: Place, nodes: &mut Vec<Node>) -> Pending {
        let found = &self.loops.loops[id];
        let body = self.sequence(found.header, Place { within: Some(id), ..place.deeper() }, true).0;
        nodes.push(Node::Loop(body, found.control));
        // SPIR-V leaves one loop at a time.
        let breaks = std::mem::take(&mut self.breaks[id]).into_iter();
        let (mut onward, pending): (Pending, Pending) = breaks.partition(|exit| self.leaving(exit.0, place).is_some());
        while let Some((target, edges)) = onward.pop_first() {
            if onward.is_empty() && pending.is_empty() {
                self.jump(target, edges, place, nodes);
            } else {
                let mut body = Vec::new();
                self.jump(target, edges, place, &mut body);
                nodes.push(Node::Guard(target, body));
            }
        }
        pending
    }

    fn jump(&mut self, target: BlockId, edges: usize, place: Place, nodes: &mut Vec<Node>) -> Pending {
        nodes.push(Node::SetFlag(target, true));
        let route = Pending::from([(target, edges)]);
        let Some(node) = self.leaving(target, place) else { return route };
        if let (Node::Break, Some(id)) = (&node, place.within) {
            merge(&mut self.breaks[id], route);
        }
        nodes.push(node);
        Pending::new()
    }

    /// The statement that goes towards `target`, unless falling out does.
    fn leaving(&self, target: BlockId, place: Place) -> Option<Node> {
        let Some(id) = place.within else {
            let Block { code, exit, .. } = &self.blocks[target];
            let is_return = code.is_empty() && matches!(exit, Exit::Return);
            return (is_return && self.loops.entries[target] <= MAX_EARLY_RETURNS).then_some(Node::Return);
        };
        let owner = match self.loops.innermost[target].map(|inner| (inner, &self.loops.loops[inner])) {
            Some((inner, found)) if found.header == target && inner == id => return Some(Node::Continue),
            Some((_, found)) if found.header == target => found.parent,
            _ => self.loops.innermost[target],
        };
        (owner != place.within).then_some(Node::Break)
    }
}
