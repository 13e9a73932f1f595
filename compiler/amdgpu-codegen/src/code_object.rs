//! Reads LLVM's ELF file. Its one kernel has a descriptor, as LLVM's "User Guide for AMDGPU Backend" lays it out.

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol};
use trefoil_protocol::CompileError;
use trefoil_protocol::amdgpu::Code;

use crate::{Generated, Result, kernel};

const DESCRIPTOR_BYTES: u64 = 64;
const GROUP_SEGMENT_SIZE: usize = 0;
const PRIVATE_SEGMENT_SIZE: usize = 4;
const RESOURCES: [usize; 3] = [48, 52, 44];
const PROPERTIES: usize = 56;

/// The arguments' address and the dispatch's id in user SGPRs, and waves of 32. Nothing else, such as a dynamic stack.
const EXPECTED_PROPERTIES: u32 = 1 << 3 | 1 << 4 | 1 << 10;

pub fn read(object: Vec<u8>, block: Option<[u32; 3]>) -> Result<Generated> {
    let invalid = |reason: &str| CompileError::Internal(format!("LLVM's code object {reason}"));
    let file = ElfFile64::<LittleEndian>::parse(&*object).map_err(|_| invalid("is no ELF file"))?;
    let find = |name: &str| {
        let symbol = file.symbol_by_name(name)?;
        Some((file.section_by_index(symbol.section_index()?).ok()?, symbol.address()))
    };
    let descriptor = find(&format!("{}.kd", kernel::NAME))
        .and_then(|(section, start)| section.data_range(start, DESCRIPTOR_BYTES).ok()?)
        .ok_or_else(|| invalid("has no kernel descriptor"))?;
    let word = |offset: usize| u32::from_le_bytes(std::array::from_fn(|byte| descriptor[offset + byte]));
    if word(PROPERTIES) != EXPECTED_PROPERTIES {
        return Err(invalid(&format!("asks for the properties {:#x}", word(PROPERTIES))));
    }
    // Every call is inlined, and the launch block has the addresses of all data, so the code refers to no symbol.
    let text = find(kernel::NAME)
        .filter(|(section, start)| *start == 0 && section.relocations().next().is_none())
        .and_then(|(section, _)| section.data().ok())
        .ok_or_else(|| invalid("needs more than its kernel's code"))?;
    let (resources, scratch_bytes) = (RESOURCES.map(word), word(PRIVATE_SEGMENT_SIZE));
    let code = Code { text: text.to_vec().into(), resources, scratch_bytes, block };
    let local_bytes = word(GROUP_SEGMENT_SIZE).next_multiple_of(16);
    Ok(Generated { code, local_bytes, object })
}
