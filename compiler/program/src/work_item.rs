//! The built-in functions that the compiler lowers itself, since the library cannot know their answers.

use trefoil_llvm::space;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    WorkDim,
    GlobalId,
    GlobalSize,
    GlobalOffset,
    GlobalLinearId,
    LocalId,
    LocalSize,
    EnqueuedLocalSize,
    LocalLinearId,
    GroupId,
    GroupCount,
}

pub const QUERIES: [(&str, Query); 11] = [
    ("_Z12get_work_dimv", Query::WorkDim),
    ("_Z13get_global_idj", Query::GlobalId),
    ("_Z15get_global_sizej", Query::GlobalSize),
    ("_Z17get_global_offsetj", Query::GlobalOffset),
    ("_Z20get_global_linear_idv", Query::GlobalLinearId),
    ("_Z12get_local_idj", Query::LocalId),
    ("_Z14get_local_sizej", Query::LocalSize),
    ("_Z23get_enqueued_local_sizej", Query::EnqueuedLocalSize),
    ("_Z19get_local_linear_idv", Query::LocalLinearId),
    ("_Z12get_group_idj", Query::GroupId),
    ("_Z14get_num_groupsj", Query::GroupCount),
];

/// `to_global` and its like, with the address space that each asks for.
pub const SPACE_CASTS: [(&str, u32); 3] =
    [("__to_global", space::GLOBAL), ("__to_local", space::LOCAL), ("__to_private", space::PRIVATE)];

pub const SAMPLER_INITIALIZER: &str = "__translate_sampler_initializer";

/// The names of the functions that look into an image or a sampler, and that make one from what they found.
pub const WORDS_OF: &str = "__trefoil_words_of";
pub const FROM_WORDS: &str = "__trefoil_from_words";

impl Query {
    pub fn of(symbol: &str) -> Option<Self> {
        QUERIES.iter().find(|(name, _)| *name == symbol).map(|(_, query)| *query)
    }

    pub fn observes_group(self) -> bool {
        !matches!(self, Self::WorkDim | Self::GlobalId | Self::GlobalSize | Self::GlobalOffset | Self::GlobalLinearId)
    }
}

pub fn is_lowered(symbol: &str) -> bool {
    Query::of(symbol).is_some() || SPACE_CASTS.iter().any(|(name, _)| *name == symbol) || symbol == SAMPLER_INITIALIZER
}
