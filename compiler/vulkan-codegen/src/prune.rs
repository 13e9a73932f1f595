//! Removes what nothing needs: unused lanes of vectors, addresses that were folded into accesses, and dead phis.

use rspirv::dr::{Block, Instruction, Operand};
use rspirv::spirv::{MemoryAccess, Op, Word};

use crate::ir::Builder;

pub fn run(b: &Builder, blocks: &mut [Block]) {
    let bound = b.new_id() as usize;
    let mut is_variable = vec![false; bound];
    b.variables().iter().filter_map(|variable| variable.result_id).for_each(|id| is_variable[id as usize] = true);
    // The id for whose sake an instruction exists, if it has no effect of its own.
    let purpose = |instruction: &Instruction| match instruction.class.opcode {
        Op::Store => instruction.operands[0].id_ref_any().filter(|&pointer| is_variable[pointer as usize]),
        _ => instruction.result_id.filter(|_| !has_effect(instruction)),
    };

    let mut work = Vec::new();
    let mut purposes: Vec<(Word, &Instruction)> = Vec::new();
    for instruction in blocks.iter().flat_map(|block| &block.instructions) {
        match purpose(instruction) {
            Some(id) => purposes.push((id, instruction)),
            None => work.push(instruction),
        }
    }
    purposes.sort_by_key(|&(id, _)| id);
    let mut is_live = vec![false; bound];
    while let Some(instruction) = work.pop() {
        for id in instruction.operands.iter().filter_map(Operand::id_ref_any) {
            if !std::mem::replace(&mut is_live[id as usize], true) {
                let serving = &purposes[purposes.partition_point(|&(other, _)| other < id)..];
                work.extend(serving.iter().take_while(|&&(other, _)| other == id).map(|&(_, it)| it));
            }
        }
    }
    for block in blocks {
        block.instructions.retain(|instruction| purpose(instruction).is_none_or(|id| is_live[id as usize]));
    }
    b.variables().retain(|variable| variable.result_id.is_some_and(|id| is_live[id as usize]));
}

fn has_effect(instruction: &Instruction) -> bool {
    let is_volatile =
        |operand: &Operand| matches!(operand, Operand::MemoryAccess(it) if it.contains(MemoryAccess::VOLATILE));
    instruction.class.opname.starts_with("Atomic") || instruction.operands.iter().any(is_volatile)
}
