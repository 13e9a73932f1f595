//! OpenCL's orders and scopes in Vulkan's memory model, and the barriers and fences that take them.

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, MemorySemantics, Op, Scope};
use trefoil_llvm::Ordering;

use crate::ir::Builder;

/// `CLK_LOCAL_MEM_FENCE`, `CLK_GLOBAL_MEM_FENCE` and `CLK_IMAGE_MEM_FENCE`.
pub const LOCAL_FENCE: u64 = 1;
pub const GLOBAL_FENCE: u64 = 2;
const IMAGE_FENCE: u64 = 4;

#[derive(Clone, Copy)]
pub struct Atomicity {
    pub order: Ordering,
    pub scope: Scope,
    /// The memory that is ordered, as OpenCL C's fence flags.
    pub flags: u64,
}

impl Atomicity {
    pub fn relaxed(scope: Scope) -> Self {
        Self { order: Ordering::Monotonic, scope, flags: 0 }
    }

    /// That of an atomic instruction or a fence.
    pub fn of(instruction: trefoil_llvm::Value) -> Self {
        let scope = match instruction.sync_scope().as_str() {
            "singlethread" | "subgroup" | "workgroup" => Scope::Workgroup,
            _ => Scope::Device,
        };
        Self { order: instruction.ordering(), scope, flags: LOCAL_FENCE | GLOBAL_FENCE }
    }

    /// From OpenCL C's values. One that is not known is taken at its strongest.
    pub fn from_c(flags: Option<u64>, order: Option<u64>, scope: Option<u64>) -> Self {
        let order = match order {
            Some(0) => Ordering::Monotonic,
            Some(2) => Ordering::Acquire,
            Some(3) => Ordering::Release,
            _ => Ordering::AcquireRelease,
        };
        let scope = match scope {
            Some(4) => Scope::Subgroup,
            Some(0 | 1) => Scope::Workgroup,
            _ if flags == Some(LOCAL_FENCE) => Scope::Workgroup,
            _ => Scope::Device,
        };
        Self { order, scope, flags: flags.unwrap_or(LOCAL_FENCE | GLOBAL_FENCE | IMAGE_FENCE) }
    }

    pub fn orders_global(self) -> bool {
        self.semantics(true, true).contains(MemorySemantics::UNIFORM_MEMORY)
    }

    /// For an operation that reads, writes, or does both.
    pub(super) fn semantics(self, reads: bool, writes: bool) -> MemorySemantics {
        use {MemorySemantics as S, Ordering::*};
        let acquires = reads && matches!(self.order, Acquire | AcquireRelease | SequentiallyConsistent);
        let releases = writes && matches!(self.order, Release | AcquireRelease | SequentiallyConsistent);
        let mut classes = S::empty();
        classes.set(S::WORKGROUP_MEMORY, self.flags & LOCAL_FENCE != 0);
        classes.set(S::UNIFORM_MEMORY, self.flags & GLOBAL_FENCE != 0);
        classes.set(S::IMAGE_MEMORY, self.flags & IMAGE_FENCE != 0);
        match (acquires, releases) {
            _ if classes.is_empty() => S::empty(),
            (true, true) => classes | S::ACQUIRE_RELEASE | S::MAKE_AVAILABLE | S::MAKE_VISIBLE,
            (true, false) => classes | S::ACQUIRE | S::MAKE_VISIBLE,
            (false, true) => classes | S::RELEASE | S::MAKE_AVAILABLE,
            (false, false) => S::empty(),
        }
    }
}

impl Builder {
    pub fn scope(&self, scope: Scope) -> Operand {
        if scope == Scope::Subgroup {
            self.require(Capability::GroupNonUniform);
        }
        Operand::IdScope(self.u32(scope as u32).id)
    }

    pub(super) fn semantics(&self, semantics: MemorySemantics) -> Operand {
        Operand::IdMemorySemantics(self.u32(semantics.bits()).id)
    }

    pub fn fence(&self, atomicity: Atomicity) {
        let semantics = atomicity.semantics(true, true);
        if !semantics.is_empty() {
            self.effect(Op::MemoryBarrier, vec![self.scope(atomicity.scope), self.semantics(semantics)]);
        }
    }

    pub fn barrier(&self, waiting: Scope, atomicity: Atomicity) {
        let semantics = self.semantics(atomicity.semantics(true, true));
        self.effect(Op::ControlBarrier, vec![self.scope(waiting), self.scope(atomicity.scope), semantics]);
        self.block().convergent = true;
    }
}
