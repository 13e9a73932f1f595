//! The passes of LLVM that a kernel goes through.
//!
//! The Vulkan driver optimises again, so only those are here that need what LLVM knows and SPIR-V cannot say, or that
//! make the code smaller for the stages that follow.

use trefoil_llvm::{Place, SPIR_LAYOUT, SPIR_TRIPLE, Unrolling};
use trefoil_protocol::{CompileError, OptionFlags, Target};

use super::entry::Entry;
use crate::Result;
use crate::work_item::SAMPLER_INITIALIZER;

const COMBINE: &str = "instcombine<no-verify-fixpoint>";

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

const FINISH: &[&str] = &[
    "infer-address-spaces",
    "gvn<no-pre>",
    "dse",
    "infer-alignment",
    "load-store-vectorizer",
    COMBINE,
    "adce",
    "simplifycfg",
];

fn run(entry: &Entry, passes: &[&str], unrolling: Unrolling) -> Result<()> {
    entry.function.run_passes_unrolling(&passes.join(","), unrolling).map_err(CompileError::Internal)
}

/// After inlining: turns what was passed through memory into values.
pub fn tidy(entry: &Entry) -> Result<()> {
    let module = entry.module();
    // With a native width, LLVM prefers 32-bit arithmetic and does not widen loop counters.
    module.set_target(SPIR_TRIPLE, &format!("{SPIR_LAYOUT}-n32"));
    // Clang calls every function convergent, which would pin arithmetic to its place.
    for function in module.functions().filter(|it| it.is_declaration() && is_arithmetic(&it.name())) {
        function.add_function_attributes(&["memory", "speculatable", "willreturn", "nounwind"]);
        function
            .calls()
            .into_iter()
            .chain([function])
            .for_each(|it| it.remove_attribute(Place::Function, "convergent"));
    }
    run(entry, &["sroa", "infer-address-spaces", "sroa", "early-cse", "simplifycfg"], Unrolling::default())
}

fn is_arithmetic(symbol: &str) -> bool {
    const MARKS: [&str; 5] =
        ["__spirv_glsl_", "__spirv_op_FDiv", "__trefoil_space_of", "__trefoil_make_image", SAMPLER_INITIALIZER];
    MARKS.iter().any(|mark| symbol.contains(mark))
}

pub fn optimize(entry: &Entry, _target: &Target, _flags: OptionFlags) -> Result<()> {
    let loops = if entry.function.loop_blocks().is_empty() { &[] } else { LOOPS };
    let passes = [&[COMBINE, "simplifycfg"], loops, FINISH].concat();
    run(entry, &passes, Unrolling { plain: 300, local: 1000, private_array: 4000 })
}
