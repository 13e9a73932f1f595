//! Keeps a fault of LLVM's x86 backend away from lavapipe.
//!
//! On AVX-512, LLVM makes one `vpternlog` of `(x & M) | (y & ~M)` for a constant `M`. If a condition then chooses
//! between that and `x` or `y`, it folds the choice into the instruction and reorders the operands, and before version
//! 23 it permutes the truth table the wrong way. Lavapipe turns every branch into such choices, and its optimisers find
//! that form in many others. So each result that may become it gets a zero added which no compiler can see through,
//! and the choice folds into the addition.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, GlslStd450Op, Op, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Builder, Ty, instruction};

/// A value with a longer history of shifts and casts counts as masked.
const DEEPEST: u32 = 4;

pub fn shield(b: &Builder) {
    let code = std::mem::take(&mut b.blocks()[0].code);
    b.enter(0);
    // A dispatch has at least one group.
    let zero = b.ashr(b.sub(b.built_in(BuiltIn::NumWorkgroups, 3)[0], 1), 31);
    // Only these two widths have a `vpternlog` that chooses by lane.
    let zeros = [zero, b.sign_resize(zero, Ty::I64)].map(|zero| (Some(b.type_id(zero.ty)), zero));
    b.block().code.extend(code);

    let mut blocks = b.blocks();
    let all = || blocks.iter().flat_map(|block| &block.code);
    let definitions = Definitions(all().filter_map(|it| Some((it.result_id?, it))).collect());
    let exposed: FxHashSet<_> = all().filter(|it| definitions.may_select_bits(it)).map(|it| it.result_id).collect();
    for block in blocks.iter_mut() {
        for mut it in std::mem::take(&mut block.code) {
            let zero = zeros.iter().find(|(ty, _)| *ty == it.result_type && exposed.contains(&it.result_id));
            let sum = zero.map(|&(ty, zero)| {
                let bare = b.new_id();
                instruction(Op::IAdd, ty, it.result_id.replace(bare), vec![Operand::IdRef(bare), zero.operand()])
            });
            block.code.extend([it].into_iter().chain(sum));
        }
    }
}

/// Of every value but constants.
struct Definitions<'a>(FxHashMap<Word, &'a Instruction>);

impl Definitions<'_> {
    fn operand(&self, of: &Instruction, index: usize) -> Option<&Instruction> {
        self.0.get(&of.operands.get(index)?.id_ref_any()?).copied()
    }

    fn may_select_bits(&self, it: &Instruction) -> bool {
        let masked = || {
            let (x, y) = (self.operand(it, 0)?, self.operand(it, 1)?);
            Some([x, y].map(|operand| self.may_be_masked(operand, DEEPEST)))
        };
        match it.class.opcode {
            // One is enough, for `((x ^ y) & M) ^ y`, and since the other may be masked in a loop's previous turn.
            Op::BitwiseOr | Op::BitwiseXor => masked().is_some_and(|masked| masked.contains(&true)),
            Op::IAdd => masked() == Some([true; 2]),
            _ => false,
        }
    }

    /// Whether it may become an `and` with a constant. Any mask may be constant once a loop is unrolled.
    fn may_be_masked(&self, it: &Instruction, depth: u32) -> bool {
        let drops_bits =
            |it: &Instruction| matches!(it.class.opcode, Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::UConvert);
        let inherits = |operand: &Instruction| depth == 0 || self.may_be_masked(operand, depth - 1);
        match it.class.opcode {
            Op::BitwiseAnd => true,
            Op::ExtInst => it.operands[1] == Operand::LiteralExtInstInteger(GlslStd450Op::FAbs as u32),
            Op::Bitcast => self.operand(it, 0).is_some_and(inherits),
            Op::ISub => self.operand(it, 1).is_some_and(inherits),
            _ => drops_bits(it) && self.operand(it, 0).is_some_and(|operand| drops_bits(operand) || inherits(operand)),
        }
    }
}
