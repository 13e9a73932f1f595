//! Runs several work-items in one invocation, and none where a padded dispatch passes the end of the grid.
//!
//! An invocation's work-items lie one block apart, so that neighbouring invocations still touch neighbouring memory.

use trefoil_llvm::{Builder, IntPredicate, Linkage, Place, Value};

use super::entry::{Entry, Source};
use super::grid::Grid;
use super::inline;
use crate::Result;
use crate::work_item::Query;

/// The entry, with its work-item functions lowered, becomes the body of a new one.
pub fn apply(entry: &mut Entry) -> Result<()> {
    let (Some(reshape), Some(block)) = (entry.specialization.reshape, entry.specialization.block) else {
        return Ok(());
    };
    if reshape.items == 1 && reshape.padded == [false; 3] {
        return Ok(());
    }
    let body = entry.function;
    body.set_linkage(Linkage::Internal);
    entry.declare();
    let (function, context) = (entry.function, body.context());
    let builder = Builder::at_end(function.append_block());
    let grid = Grid { entry, builder: &builder };
    let done = function.append_block();

    // The body sees a group that is `items` times as wide.
    let local_id = entry.get(Source::LocalId(0));
    let run = |distance: Value| {
        let id = grid.add(local_id, distance);
        builder.call(body, &Vec::from_iter(function.params().map(|it| if it == local_id { id } else { it })));
    };
    let continue_if_inside = |dimension, distance: Value, otherwise| {
        let position = grid.add(grid.position(dimension), builder.resize(distance, entry.index_type(), false));
        let inside = builder.icmp(IntPredicate::Ult, position, grid.get(Query::GlobalSize, dimension));
        let next = function.append_block();
        builder.branch_if(inside, next, otherwise);
        builder.move_to_end(next);
    };
    let distance = |item: u32| context.const_u32(item * block[0]);

    for dimension in (1..3).filter(|&dimension| reshape.padded[usize::from(dimension)]) {
        continue_if_inside(dimension, distance(0), done);
    }
    let edge = (reshape.padded[0] && reshape.items > 1).then(|| function.append_block());
    if reshape.padded[0] {
        continue_if_inside(0, distance(reshape.items - 1), edge.unwrap_or(done));
    }
    (0..reshape.items).for_each(|item| run(distance(item)));
    builder.branch(done);

    // The last work-item is outside the grid, so this loop ends before it runs out of work-items.
    if let Some(edge) = edge {
        let header = function.append_block();
        builder.move_to_end(edge);
        builder.branch(header);
        builder.move_to_end(header);
        let current = builder.phi(context.int(32), &[(distance(0), edge)]);
        continue_if_inside(0, current, done);
        run(current);
        current.add_incoming(grid.add(current, distance(1)), builder.block());
        builder.branch(header);
    }
    builder.move_to_end(done);
    builder.ret(None);

    (0..body.params().len() as u32).for_each(|index| body.remove_attribute(Place::Param(index), "range"));
    inline::everything(function)
}
