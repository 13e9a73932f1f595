//! Keeps work-items from running where a padded dispatch passes the end of the grid.

use trefoil_llvm::{Builder, IntPredicate};

use super::entry::Entry;
use super::grid::Grid;
use crate::work_item::Query;

pub fn guard(entry: &Entry) {
    let padded = entry.specialization.reshape.map_or([false; 3], |reshape| reshape.padded);
    if !padded.contains(&true) {
        return;
    }
    let (builder, body) = entry.prologue();
    let grid = Grid { entry, builder: &builder };
    let is_inside =
        |dimension| builder.icmp(IntPredicate::Ult, grid.position(dimension), grid.get(Query::GlobalSize, dimension));
    let tests = (0..3).filter(|&dimension| padded[usize::from(dimension)]).map(is_inside);
    let inside = tests.reduce(|all, next| builder.and(all, next)).expect("some dimension is padded");
    let outside = entry.function.append_block();
    builder.branch_if(inside, body, outside);
    Builder::at_end(outside).ret(None);
}
