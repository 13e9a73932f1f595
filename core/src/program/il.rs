//! What the API needs to know of a SPIR-V module before it is built. The compiler validates the rest.

use std::collections::BTreeMap;

use crate::{Result, ensure, error};

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;

const OP_MEMORY_MODEL: u32 = 14;
const OP_TYPE_INT: u32 = 21;
const OP_TYPE_FLOAT: u32 = 22;
const OP_SPEC_CONSTANT_TRUE: u32 = 48;
const OP_SPEC_CONSTANT_FALSE: u32 = 49;
const OP_SPEC_CONSTANT: u32 = 50;
const OP_DECORATE: u32 = 71;
const DECORATION_SPEC_ID: u32 = 1;

/// Checks that the bytes are a sequence of SPIR-V instructions, and gives each specialisation constant's size by id.
pub(super) fn specialization_constants(il: &[u8]) -> Result<BTreeMap<u32, usize>> {
    ensure!(il.len() % 4 == 0, InvalidValue, "the IL has {} bytes, which is no whole number of words", il.len());
    let mut words: Vec<u32> = bytemuck::pod_collect_to_vec(il);
    if words.first() == Some(&MAGIC.swap_bytes()) {
        words.iter_mut().for_each(|word| *word = word.swap_bytes());
    }
    ensure!(words.len() > HEADER_WORDS && words[0] == MAGIC, InvalidValue, "the IL does not start as SPIR-V does");

    let (mut type_sizes, mut spec_ids, mut sizes) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    let mut has_memory_model = false;
    let mut position = HEADER_WORDS;
    while let Some(first) = words.get(position) {
        let end = position + (first >> 16) as usize;
        let operands = words
            .get(position + 1..end)
            .ok_or_else(|| error!(InvalidValue, "the SPIR-V instruction at word {position} has a wrong length"))?;
        let mut constant = |id: u32, size: Option<usize>| sizes.extend(spec_ids.get(&id).copied().zip(size));
        match (first & 0xffff, operands) {
            (OP_SPEC_CONSTANT_TRUE | OP_SPEC_CONSTANT_FALSE, &[_, id]) => constant(id, Some(1)),
            (OP_SPEC_CONSTANT, &[type_id, id, ..]) => constant(id, type_sizes.get(&type_id).copied()),
            (OP_DECORATE, &[id, DECORATION_SPEC_ID, spec_id]) => spec_ids.extend([(id, spec_id)]),
            (OP_TYPE_INT | OP_TYPE_FLOAT, &[id, bits, ..]) => type_sizes.extend([(id, bits as usize / 8)]),
            (OP_MEMORY_MODEL, _) => has_memory_model = true,
            _ => {}
        }
        position = end;
    }
    ensure!(has_memory_model, InvalidValue, "the SPIR-V module has no OpMemoryModel");
    Ok(sizes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn module() -> Vec<u32> {
        let instructions: [&[u32]; 7] = [
            &[OP_MEMORY_MODEL, 2, 2],
            &[OP_DECORATE, 3, DECORATION_SPEC_ID, 101],
            &[OP_DECORATE, 4, DECORATION_SPEC_ID, 7],
            &[OP_TYPE_INT, 1, 64, 0],
            &[OP_SPEC_CONSTANT, 1, 3, 0, 0],
            &[OP_SPEC_CONSTANT_TRUE, 2, 4],
            &[OP_SPEC_CONSTANT, 1, 5, 0, 0],
        ];
        let mut words = vec![MAGIC, 0x10000, 0, 6, 0];
        for instruction in instructions {
            words.push(instruction[0] | ((instruction.len() as u32) << 16));
            words.extend(&instruction[1..]);
        }
        words
    }

    #[test]
    fn constants_are_found_in_either_byte_order() {
        for encode in [u32::to_le_bytes, u32::to_be_bytes] {
            let bytes: Vec<u8> = module().into_iter().flat_map(encode).collect();
            assert_eq!(specialization_constants(&bytes).unwrap(), BTreeMap::from([(7, 1), (101, 8)]));
        }
    }

    #[test]
    fn what_is_no_sequence_of_instructions_is_refused() {
        let bytes: Vec<u8> = module().into_iter().flat_map(u32::to_le_bytes).collect();
        let with_empty_instruction = [&bytes[..], &[0; 4]].concat();
        for bad in [&bytes[..bytes.len() - 4], &bytes[..21], &bytes[..20], &bytes[4..], &with_empty_instruction] {
            assert!(specialization_constants(bad).is_err());
        }
    }
}
