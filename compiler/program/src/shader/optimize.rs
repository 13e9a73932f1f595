//! The passes of LLVM that a kernel goes through.
//!
//! The Vulkan driver optimises again, so only those are here that need what LLVM knows and SPIR-V cannot say, or that
//! make the code smaller for the stages that follow.

use trefoil_llvm::{Opcode, Place, SPIR_LAYOUT, SPIR_TRIPLE, Tuning, Value, space};
use trefoil_protocol::{CompileError, Target, Vendor};

use super::entry::Entry;
use super::{address, batch, registers};
use crate::work_item::SAMPLER_INITIALIZER;
use crate::{Result, data};

const COMBINE: &str = "instcombine<no-verify-fixpoint>";

const TIDY: &[&str] = &["sroa", "infer-address-spaces", "sroa", "early-cse", "simplifycfg"];

const SIMPLIFY: &[&str] = &[COMBINE, "simplifycfg"];

const LOOPS: &[&str] = &[
    "loop-mssa(loop-rotate,licm<allowspeculation>)",
    "loop(indvars,loop-deletion,loop-unroll-full)",
    "sroa",
    "early-cse",
    COMBINE,
    "simplifycfg",
    // Unrolling an outer loop may reveal an inner one's length.
    "loop-unroll<O2;no-runtime;no-peeling;no-partial>",
    "sroa",
];

const REDUNDANCY: &[&str] = &["infer-address-spaces", "gvn<no-pre>", "dse", "adce", "simplifycfg"];

const AFTER_COARSENING: &[&str] = &["early-cse", COMBINE, "simplifycfg"];

const UNROLL_PARTLY: &[&str] = &["loop-unroll<O2;no-peeling>", COMBINE, "simplifycfg"];

const FINISH: &[&str] = &["infer-alignment", "load-store-vectorizer", COMBINE, "simplifycfg"];

/// The widest access that a device makes at once.
const WIDE_BYTES: u32 = 16;

pub struct Optimizer {
    tuning: Tuning,
    is_lavapipe: bool,
}

impl Optimizer {
    pub fn new(target: &Target, is_long: bool) -> Self {
        // Without explicit layouts the code generator takes wide accesses to local memory apart again.
        let local = u32::from(target.isa.vulkan().is_none_or(|vulkan| vulkan.explicit_workgroup_layout));
        let wide_spaces = 1 << space::GLOBAL | 1 << space::CONSTANT | local << space::LOCAL;
        let gpu = Tuning {
            unroll: 400,
            unroll_local: 1000,
            unroll_private: 4000,
            unroll_partly: 160,
            access_size: 1,
            barrier_size: 1,
            wide_spaces,
        };
        // Lavapipe makes many instructions of an access or a barrier, and compiling them takes longer than most launches.
        let (unroll, unroll_partly) = if is_long { (600, 200) } else { (300, 0) };
        let cpu = Tuning { unroll, unroll_local: unroll, unroll_partly, access_size: 10, barrier_size: 10, ..gpu };
        let is_lavapipe = target.vendor == Vendor::Lavapipe;
        Self { tuning: if is_lavapipe { cpu } else { gpu }, is_lavapipe }
    }

    /// The size of the device's code for an instruction. Lavapipe makes a branch for each lane of a store.
    pub fn size_of(&self, instruction: Value) -> u32 {
        match instruction.address_operand() {
            Some(_) if self.is_lavapipe && !instruction.is_op(Opcode::Load) => 3 * self.tuning.access_size,
            Some(_) => self.tuning.access_size,
            None => 1,
        }
    }

    fn run(&self, entry: &Entry, passes: &[&[&str]]) -> Result<()> {
        entry.function.run_tuned_passes(&passes.concat().join(","), self.tuning).map_err(CompileError::Internal)
    }

    /// After inlining: turns what was passed through memory into values.
    pub fn tidy(&self, entry: &Entry) -> Result<()> {
        let module = entry.module();
        // With a native width, LLVM prefers 32-bit arithmetic and does not widen loop counters.
        module.set_target(SPIR_TRIPLE, &format!("{SPIR_LAYOUT}-n32"));
        // Clang calls every function convergent, which would pin arithmetic to its place.
        for function in module.functions().filter(|it| it.is_declaration() && is_arithmetic(&it.name())) {
            function.add_function_attributes(&["memory", "speculatable", "willreturn", "nounwind"]);
            let holders = function.calls().into_iter().chain([function]);
            holders.for_each(|it| it.remove_attribute(Place::Function, "convergent"));
        }
        // Wider alignment is free where it needs no padding.
        for variable in module.globals().filter(|&global| data::is_in(global, space::LOCAL)) {
            let free = 1 << module.size_of(variable.value_type()).trailing_zeros().min(WIDE_BYTES.ilog2());
            variable.set_alignment(variable.alignment().max(module.align_of(variable.value_type())).max(free));
        }
        self.run(entry, &[TIDY])
    }

    /// Optimises the code of one work-item.
    pub fn optimize(&self, entry: &Entry) -> Result<()> {
        let loops = if entry.function.loop_blocks().is_empty() { &[] } else { LOOPS };
        self.run(entry, &[SIMPLIFY, loops, REDUNDANCY])?;
        match registers::choose_places(entry.function) {
            true => self.run(entry, &[&["adce", "sroa", "early-cse"], SIMPLIFY]),
            false => Ok(()),
        }
    }

    pub fn finish(&self, entry: &Entry, is_coarsened: bool) -> Result<()> {
        if is_coarsened {
            // Ranges let a stencil's neighbours share more, but also narrow arithmetic to 16 bits, which GPUs emulate.
            self.run(
                entry,
                &[
                    if self.is_lavapipe { &["early-cse", COMBINE, "correlated-propagation"] } else { &[] },
                    AFTER_COARSENING,
                ],
            )?;
        }
        let unrolls = self.tuning.unroll_partly > 0 && !entry.function.loop_blocks().is_empty();
        if unrolls {
            // A GPU gains more from loads that are issued early than it loses to idle lanes.
            if self.is_lavapipe {
                batch::spare_ragged_loops(entry.function);
                keep_storing_loops_rolled(entry.function);
            }
            // Lavapipe can bear many loads.
            let tuning = Tuning { access_size: self.tuning.access_size.min(2), unroll_local: 1000, ..self.tuning };
            Self { tuning, ..*self }.run(entry, &[UNROLL_PARTLY])?;
            batch::loops(entry.function, |instruction| self.size_of(instruction));
        }
        address::share(entry);
        self.run(entry, &[if is_coarsened || unrolls { &[COMBINE, "gvn<no-pre>"] } else { &[] }, FINISH])?;
        if self.is_lavapipe {
            keep_loops_rolled(entry.function);
        }
        Ok(())
    }
}

fn keep_storing_loops_rolled(function: Value) {
    let only_reads = |it: Value| it.is_pure() || it.is_op(Opcode::Load);
    for block in function.loop_blocks().into_iter().map(|it| it.block) {
        if !block.successors().contains(&block) || !block.instructions().all(only_reads) {
            block.terminator().into_iter().for_each(Value::forbid_unrolling);
        }
    }
}

/// Lavapipe would unroll loops that access shared memory further than its own compiler can bear.
fn keep_loops_rolled(function: Value) {
    let is_shared =
        |it: Value| it.address_operand().is_some_and(|at| it.operand(at).ty().address_space() != Some(space::PRIVATE));
    let blocks = function.loop_blocks().into_iter().map(|it| it.block);
    if blocks.clone().any(|block| block.instructions().any(is_shared)) {
        blocks.filter_map(|block| block.terminator()).for_each(Value::forbid_unrolling);
    }
}

fn is_arithmetic(symbol: &str) -> bool {
    const MARKS: [&str; 5] =
        ["__spirv_glsl_", "__spirv_op_FDiv", "__trefoil_space_of", "__trefoil_make_image", SAMPLER_INITIALIZER];
    MARKS.iter().any(|mark| symbol.contains(mark))
}
