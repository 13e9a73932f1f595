//! The SPIR-V of a kernel that adds one to a word for each invocation. Its push constant is the first word's address.

use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Error, Operand};
use rspirv::spirv::*;

pub const ITEMS: u32 = 64;

/// Each invocation's word is that of its index with the bits of `flip` inverted.
pub fn increment(flip: u32) -> Result<Vec<u32>, Error> {
    let mut b = Builder::new();
    b.set_version(1, 5);
    for capability in [Capability::Shader, Capability::Int64, Capability::PhysicalStorageBufferAddresses] {
        b.capability(capability);
    }
    b.memory_model(AddressingModel::PhysicalStorageBuffer64, MemoryModel::GLSL450);
    let (void, int, long) = (b.type_void(), b.type_int(32, 0), b.type_int(64, 0));
    let (signature, block) = (b.type_function(void, []), b.type_struct([long]));
    let word = b.type_pointer(None, StorageClass::PhysicalStorageBuffer, int);
    b.decorate(block, Decoration::Block, []);
    b.member_decorate(block, 0, Decoration::Offset, [0u32.into()]);
    let variables = [(block, StorageClass::PushConstant), (int, StorageClass::Input)].map(|(content, class)| {
        let pointer = b.type_pointer(None, class, content);
        b.variable(pointer, None, class, None)
    });
    b.decorate(variables[1], Decoration::BuiltIn, [BuiltIn::LocalInvocationIndex.into()]);
    let [one, four, flip] = [1, 4, flip].map(|value| b.constant_bit32(int, value));

    let main = b.begin_function(void, None, FunctionControl::NONE, signature)?;
    b.begin_block(None)?;
    let (inputs, index) = (b.load(block, None, variables[0], None, [])?, b.load(int, None, variables[1], None, [])?);
    let (first, index) = (b.composite_extract(long, None, inputs, [0])?, b.bitwise_xor(int, None, index, flip)?);
    let offset = b.i_mul(int, None, index, four)?;
    let offset = b.u_convert(long, None, offset)?;
    let address = b.i_add(long, None, first, offset)?;
    let pointer = b.convert_u_to_ptr(word, None, address)?;
    let old = b.load(int, None, pointer, Some(MemoryAccess::ALIGNED), [Operand::LiteralBit32(4)])?;
    let new = b.i_add(int, None, old, one)?;
    b.store(pointer, new, Some(MemoryAccess::ALIGNED), [Operand::LiteralBit32(4)])?;
    b.ret()?;
    b.end_function()?;
    b.entry_point(ExecutionModel::GLCompute, main, "main", variables);
    b.execution_mode(main, ExecutionMode::LocalSize, [ITEMS, 1, 1]);
    Ok(b.module().assemble())
}
