//! A module as words, before it is parsed.

use rspirv::spirv::{self, Op, Word};
use rustc_hash::FxHashSet;

use crate::{Result, invalid};

const HEADER_WORDS: usize = 5;

/// A module may be stored in either byte order.
pub fn from_bytes(bytes: &[u8]) -> Result<Vec<Word>> {
    if bytes.len() % 4 != 0 {
        return invalid(format_args!("{} bytes are no whole number of words", bytes.len()));
    }
    let read =
        if bytes.starts_with(&spirv::MAGIC_NUMBER.to_be_bytes()) { Word::from_be_bytes } else { Word::from_le_bytes };
    Ok(bytes.chunks_exact(4).map(|word| read([word[0], word[1], word[2], word[3]])).collect())
}

/// The header, and then what `change` appends for each instruction, given with its opcode.
fn rewrite<'a>(words: &'a [Word], mut change: impl FnMut(Option<Op>, &'a [Word], &mut Vec<Word>)) -> Result<Vec<Word>> {
    let Some((header, mut rest)) = words.split_at_checked(HEADER_WORDS) else { return invalid("there is no header") };
    let mut result = header.to_vec();
    while let Some(&first) = rest.first() {
        let Some((instruction, after)) = rest.split_at_checked(first as usize >> 16).filter(|_| first >> 16 > 0) else {
            return invalid(format_args!("the instruction at word {} has a wrong length", words.len() - rest.len()));
        };
        change(Op::from_u32(first & 0xffff), instruction, &mut result);
        rest = after;
    }
    Ok(result)
}

/// Drops debug information, and decorations that are said twice. They mean nothing to a kernel, and the LLVM
/// translator has long written both in ways that the validator refuses.
pub fn without_remarks(words: &[Word]) -> Result<Vec<Word>> {
    let (mut debug_sets, mut decorations) = (FxHashSet::default(), FxHashSet::default());
    rewrite(words, |op, instruction, result| {
        let is_remark = match (op, instruction) {
            (Some(Op::ExtInstImport), &[_, id, ref name @ ..]) => {
                let name: Vec<_> = name.iter().flat_map(|word| word.to_le_bytes()).collect();
                let sets = ["NonSemantic.", "OpenCL.DebugInfo.", "DebugInfo", "SPIRV.debug"];
                sets.iter().any(|set| name.starts_with(set.as_bytes())) && debug_sets.insert(id)
            }
            (Some(Op::ExtInst | Op::ExtInstWithForwardRefsKHR), &[_, _, _, set, ..]) => debug_sets.contains(&set),
            (Some(Op::Decorate), _) => !decorations.insert(instruction),
            (Some(Op::Line | Op::NoLine), _) => true,
            _ => false,
        };
        if !is_remark {
            result.extend(instruction);
        }
    })
}

/// Replaces each `OpSpecConstantOp` with the instruction that it wraps. rspirv cannot parse a wrapped instruction whose
/// operands vary in number.
pub fn unwrap_constant_operations(words: &[Word]) -> Result<Vec<Word>> {
    rewrite(words, |op, instruction, result| match (op, instruction) {
        (Some(Op::SpecConstantOp), &[_, ty, id, op, ref operands @ ..]) => {
            result.extend([((instruction.len() as Word - 1) << 16) | op, ty, id]);
            result.extend(operands);
        }
        _ => result.extend(instruction),
    })
}
