//! Comparing and weakening what is known of launches. A launch's own facts are a [`Specialization`] too: the
//! strongest one that it allows.

use trefoil_protocol::{ArgFact, Specialization};

/// What holds for both.
fn common_arg(one: ArgFact, other: ArgFact) -> ArgFact {
    match (one, other) {
        (ArgFact::Buffer { align, distinct, small }, ArgFact::Buffer { align: a, distinct: d, small: s }) => {
            ArgFact::Buffer { align: align.min(a), distinct: distinct && d, small: small && s }
        }
        _ if one == other => one,
        _ => ArgFact::Unknown,
    }
}

/// Whether a launch has all that a variant assumes, the shape of its groups and the hint of its length aside.
pub(super) fn hold(assumed: &Specialization, launch: &Specialization) -> bool {
    assumed.translates == launch.translates
        && (launch.zero_offset || !assumed.zero_offset)
        && (launch.small_grid || !assumed.small_grid)
        && (assumed.dimensions.is_none() || assumed.dimensions == launch.dimensions)
        && assumed.args.iter().zip(&launch.args).all(|(assumed, known)| common_arg(*assumed, *known) == *assumed)
}

/// Keeps of `facts` only what `other` has too, the shape of the groups aside.
pub(super) fn weaken(facts: &mut Specialization, other: &Specialization) {
    facts.zero_offset &= other.zero_offset;
    facts.small_grid &= other.small_grid;
    facts.long_launch &= other.long_launch;
    facts.dimensions = facts.dimensions.filter(|_| facts.dimensions == other.dimensions);
    for (index, fact) in facts.args.iter_mut().enumerate() {
        *fact = common_arg(*fact, other.args.get(index).copied().unwrap_or_default());
    }
}

pub(super) fn same_shape(one: &Specialization, other: &Specialization) -> bool {
    let items = |facts: &Specialization| facts.reshape.map(|reshape| reshape.items);
    one.block == other.block && one.uniform == other.uniform && items(one) == items(other)
}

/// The work-items that a group covers in each dimension, if the variant fixes that.
pub(crate) fn group_extent(facts: &Specialization) -> Option<[usize; 3]> {
    let [x, y, z] = facts.block?.map(|size| size as usize);
    Some([x * facts.reshape.map_or(1, |reshape| reshape.items as usize), y, z])
}

/// How much a variant assumes. Of two that can run a launch, the stronger is taken to be the faster.
pub(super) fn strength(facts: &Specialization) -> usize {
    let of_arg = |fact: &ArgFact| match *fact {
        ArgFact::Unknown => 0,
        ArgFact::Buffer { align, distinct, small } => 1 + align.ilog2() as usize + distinct as usize + small as usize,
        ArgFact::NullBuffer | ArgFact::Local { .. } | ArgFact::Value(_) => 2,
    };
    let exact = facts.reshape.map_or(0, |reshape| reshape.padded.iter().filter(|padded| !**padded).count());
    let flags = [facts.block.is_some(), facts.uniform, facts.zero_offset, facts.small_grid, facts.dimensions.is_some()];
    flags.iter().filter(|flag| **flag).count() + exact + facts.args.iter().map(of_arg).sum::<usize>()
}
