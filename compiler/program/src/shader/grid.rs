//! Answers the work-item functions from the hardware's ids, the launch block, and what the variant assumes.

use trefoil_llvm::{Builder, IntPredicate, Value};
use trefoil_protocol::Input;

use super::entry::{Entry, Source};
use crate::calls::calls_of;
use crate::work_item::{QUERIES, Query};

/// Everything must be inlined into the entry.
pub fn lower_queries(entry: &Entry) {
    for (symbol, query) in QUERIES {
        for call in calls_of(entry.module(), symbol) {
            let builder = Builder::before(call);
            let answer = Grid { entry, builder: &builder }.answer(query, call.args().first().copied());
            call.replace_and_erase(builder.resize(answer, call.ty(), false));
        }
    }
}

/// Its values have the entry's index type, except for linear ids.
pub struct Grid<'a> {
    pub entry: &'a Entry<'a>,
    pub builder: &'a Builder,
}

impl Grid<'_> {
    fn answer(&self, query: Query, dimension: Option<Value>) -> Value {
        let Some(dimension) = dimension else { return self.get(query, 0) };
        if let Some(known) = dimension.as_u64() {
            return self.get(query, known.min(3) as u8);
        }
        (0..3).fold(self.get(query, 3), |otherwise, candidate| {
            let is_it = self.builder.icmp(IntPredicate::Eq, dimension, dimension.ty().const_int(candidate.into()));
            self.builder.select(is_it, self.get(query, candidate), otherwise)
        })
    }

    pub fn get(&self, query: Query, dimension: u8) -> Value {
        let specialization = self.entry.specialization;
        let block = self.entry.extent.and_then(|block| block.get(usize::from(dimension)).copied());
        let is_past_end = dimension >= specialization.dimensions.unwrap_or(3);
        match query {
            Query::WorkDim => match specialization.dimensions {
                Some(count) => self.constant(count.into()),
                None => self.input(Input::WorkDim),
            },
            Query::GlobalLinearId => self.linear(Query::GlobalSize, |dimension| self.position(dimension)),
            Query::LocalLinearId => self.linear(Query::LocalSize, |dimension| self.get(Query::LocalId, dimension)),
            Query::GlobalId | Query::GlobalOffset | Query::LocalId | Query::GroupId if is_past_end => self.constant(0),
            _ if is_past_end => self.constant(1),
            Query::GlobalId => self.add(self.position(dimension), self.get(Query::GlobalOffset, dimension)),
            Query::GlobalSize => self.input(Input::GlobalSize(dimension)),
            Query::GlobalOffset if specialization.zero_offset => self.constant(0),
            Query::GlobalOffset => self.input(Input::GlobalOffset(dimension)),
            Query::LocalId if block == Some(1) => self.constant(0),
            Query::LocalId => self.read(Source::LocalId(dimension)),
            Query::LocalSize => match block {
                Some(size) => self.constant(size),
                None => self.read(Source::BlockSize(dimension)),
            },
            Query::EnqueuedLocalSize if specialization.uniform || specialization.reshape.is_some() => {
                self.get(Query::LocalSize, dimension)
            }
            Query::EnqueuedLocalSize => self.input(Input::EnqueuedLocalSize(dimension)),
            Query::GroupId => self.add(self.read(Source::GroupId(dimension)), self.input(Input::FirstGroup(dimension))),
            Query::GroupCount => self.input(Input::GroupCount(dimension)),
        }
    }

    /// The global id without the offset.
    pub fn position(&self, dimension: u8) -> Value {
        let first = self.mul(self.get(Query::GroupId, dimension), self.get(Query::EnqueuedLocalSize, dimension));
        self.add(first, self.get(Query::LocalId, dimension))
    }

    fn linear(&self, size: Query, id: impl Fn(u8) -> Value) -> Value {
        // Each dimension of a small grid fits 32 bits, but their product need not.
        let ty = self.builder.context().int(if size == Query::GlobalSize { 64 } else { 32 });
        let resize = |value| self.builder.resize(value, ty, false);
        (0..2).rev().fold(resize(id(2)), |outer, dimension| {
            self.add(self.mul(outer, resize(self.get(size, dimension))), resize(id(dimension)))
        })
    }

    pub fn constant(&self, value: u32) -> Value {
        self.entry.index_type().const_int(value.into())
    }

    fn read(&self, source: Source) -> Value {
        self.builder.resize(self.entry.get(source), self.entry.index_type(), false)
    }

    fn input(&self, input: Input) -> Value {
        self.read(Source::Input(input, 0))
    }

    pub fn add(&self, left: Value, right: Value) -> Value {
        if right.is_zero() { left } else { self.without_wrap(self.builder.add(left, right)) }
    }

    pub fn mul(&self, left: Value, right: Value) -> Value {
        if left.is_zero() { left } else { self.without_wrap(self.builder.mul(left, right)) }
    }

    /// A global offset may take a 64-bit id past 2^63.
    fn without_wrap(&self, value: Value) -> Value {
        value.set_no_wrap(value.ty().int_bits() == Some(32), true)
    }
}
