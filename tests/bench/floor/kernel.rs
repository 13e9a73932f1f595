//! The kernels' SPIR-V. Each works on the words of one buffer, whose address is its push constant.

use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Error, Operand};
use rspirv::spirv::*;

pub const ITEMS: u32 = 64;
pub const SIDE: u32 = 60;
/// The words at which the two factors and their product start, and the buffer ends. The counters come first.
pub const MATRICES: [u32; 4] = [ITEMS, ITEMS + SIDE * SIDE, ITEMS + 2 * SIDE * SIDE, ITEMS + 3 * SIDE * SIDE];

const ALIGNMENT: [Operand; 1] = [Operand::LiteralBit32(4)];

/// Adds one to a word for each invocation: that of its index with the bits of `flip` inverted.
pub fn increment(flip: u32) -> Result<Vec<u32>, Error> {
    assemble(ITEMS, |b, first, [index, _]| {
        let int = b.type_int(32, 0);
        let [one, flip] = [1, flip].map(|value| b.constant_bit32(int, value));
        let index = b.bitwise_xor(int, None, index, flip)?;
        let address = advance(b, first, index, 1)?;
        let old = load(b, int, address)?;
        let new = b.i_add(int, None, old, one)?;
        store(b, int, address, new)
    })
}

/// Multiplies two matrices, with a group for each row and the loop unrolled.
pub fn product() -> Result<Vec<u32>, Error> {
    assemble(SIDE, |b, first, [column, row]| {
        let (float, long) = (b.type_float(32, None), b.type_int(64, 0));
        let (in_row, in_column) = (advance(b, first, row, SIDE)?, advance(b, first, column, 1)?);
        let past = |b: &mut Builder, address, words: u32| {
            let bytes = b.constant_bit64(long, 4 * u64::from(words));
            b.i_add(long, None, address, bytes)
        };
        let mut sum = b.constant_bit32(float, 0);
        for k in 0..SIDE {
            let (left, right) = (past(b, in_row, MATRICES[0] + k)?, past(b, in_column, MATRICES[1] + k * SIDE)?);
            let (left, right) = (load(b, float, left)?, load(b, float, right)?);
            let term = b.f_mul(float, None, left, right)?;
            sum = b.f_add(float, None, sum, term)?;
        }
        let own = advance(b, in_row, column, 1)?;
        let own = past(b, own, MATRICES[2])?;
        store(b, float, own, sum)
    })
}

/// The address `count` times `words` words further on.
fn advance(b: &mut Builder, address: Word, count: Word, words: u32) -> Result<Word, Error> {
    let (int, long) = (b.type_int(32, 0), b.type_int(64, 0));
    let step = b.constant_bit32(int, 4 * words);
    let offset = b.i_mul(int, None, count, step)?;
    let offset = b.u_convert(long, None, offset)?;
    b.i_add(long, None, address, offset)
}

fn pointer(b: &mut Builder, content: Word, address: Word) -> Result<Word, Error> {
    let pointer = b.type_pointer(None, StorageClass::PhysicalStorageBuffer, content);
    b.convert_u_to_ptr(pointer, None, address)
}

fn load(b: &mut Builder, content: Word, address: Word) -> Result<Word, Error> {
    pointer(b, content, address).and_then(|from| b.load(content, None, from, Some(MemoryAccess::ALIGNED), ALIGNMENT))
}

fn store(b: &mut Builder, content: Word, address: Word, value: Word) -> Result<(), Error> {
    pointer(b, content, address).and_then(|to| b.store(to, value, Some(MemoryAccess::ALIGNED), ALIGNMENT))
}

/// `body` gets the buffer's address, and the indices of the invocation and its group.
fn assemble(items: u32, body: impl Fn(&mut Builder, Word, [Word; 2]) -> Result<(), Error>) -> Result<Vec<u32>, Error> {
    let mut b = Builder::new();
    b.set_version(1, 5);
    for capability in [Capability::Shader, Capability::Int64, Capability::PhysicalStorageBufferAddresses] {
        b.capability(capability);
    }
    b.memory_model(AddressingModel::PhysicalStorageBuffer64, MemoryModel::GLSL450);
    let (void, int, long) = (b.type_void(), b.type_int(32, 0), b.type_int(64, 0));
    let (signature, block, id) = (b.type_function(void, []), b.type_struct([long]), b.type_vector(int, 3));
    b.decorate(block, Decoration::Block, []);
    b.member_decorate(block, 0, Decoration::Offset, [0u32.into()]);
    let inputs = [(block, StorageClass::PushConstant), (id, StorageClass::Input), (id, StorageClass::Input)];
    let variables = inputs.map(|(content, class)| {
        let pointer = b.type_pointer(None, class, content);
        b.variable(pointer, None, class, None)
    });
    b.decorate(variables[1], Decoration::BuiltIn, [BuiltIn::LocalInvocationId.into()]);
    b.decorate(variables[2], Decoration::BuiltIn, [BuiltIn::WorkgroupId.into()]);

    let main = b.begin_function(void, None, FunctionControl::NONE, signature)?;
    b.begin_block(None)?;
    let mut first_part = |input: usize, part| {
        let whole = b.load(inputs[input].0, None, variables[input], None, [])?;
        b.composite_extract(part, None, whole, [0])
    };
    let (address, indices) = (first_part(0, long)?, [first_part(1, int)?, first_part(2, int)?]);
    body(&mut b, address, indices)?;
    b.ret()?;
    b.end_function()?;
    b.entry_point(ExecutionModel::GLCompute, main, "main", variables);
    b.execution_mode(main, ExecutionMode::LocalSize, [items, 1, 1]);
    Ok(b.module().assemble())
}
