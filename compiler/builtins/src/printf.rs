//! Turns each call of `printf` into a record in the launch's buffer, as [`trefoil_protocol::printf`] describes.

use trefoil_llvm::{Builder, IntPredicate, Module, Opcode, Type, TypeKind, Value, ValueKind, space};

use crate::Error;

pub const SYMBOL: &str = "printf";

/// The compiler lowers this to the buffer's address.
const BUFFER: &str = "__trefoil_printf_buffer";
/// Defined in `cl/records.cl`.
const CLAIM: &str = "__claim_record";
const WORD: u64 = 4;

/// Returns the strings that the records refer to. If there are any, the module needs [`crate::link`] again.
///
/// It runs after inlining and SROA, so that nearly every format and `%s` argument is a constant.
pub fn lower_printf(module: &Module) -> Result<Vec<Vec<u8>>, Error> {
    let mut strings = Strings { module: *module, all: Vec::new() };
    if let Some(printf) = module.function(SYMBOL).filter(|printf| printf.is_declaration()) {
        for call in printf.calls() {
            let fields = fields(call, &mut strings);
            write_record(call, &fields);
        }
        printf.erase();
    }
    Ok(strings.all)
}

/// What follows the record's size: the format's index, then each argument's size and value.
fn fields(call: Value, strings: &mut Strings) -> Vec<Value> {
    let builder = Builder::before(call);
    let args = call.args();
    let conversions = strings.text(args[0]).map(|format| conversions(&format));
    let mut fields = vec![strings.index(&builder, args[0])];
    for (position, &arg) in args[1..].iter().enumerate() {
        let is_string = match &conversions {
            Some(conversions) => arg.ty().address_space().is_some() && conversions.get(position) == Some(&b's'),
            None => arg.ty().address_space() == Some(space::CONSTANT),
        };
        let value = if is_string { strings.index(&builder, arg) } else { storable(&builder, arg) };
        fields.extend([builder.context().const_u32(builder.module().store_size_of(value.ty()) as u32), value]);
    }
    fields
}

/// The letter of the conversion that takes each argument.
fn conversions(format: &[u8]) -> Vec<u8> {
    let mut bytes = format.iter().copied();
    let mut letters = Vec::new();
    while bytes.any(|byte| byte == b'%') {
        letters.extend(bytes.find(|byte| b"%diouxXfFeEgGaAcsp".contains(byte)).filter(|&letter| letter != b'%'));
    }
    letters
}

fn storable(builder: &Builder, arg: Value) -> Value {
    let context = builder.context();
    match arg.ty().kind() {
        TypeKind::Pointer(_) => builder.cast(Opcode::PtrToInt, arg, context.int(64)),
        TypeKind::Float(16) => builder.cast(Opcode::FPExt, arg, context.float(32)),
        // Undoing C's promotion spares the kernel fp64.
        TypeKind::Float(64) if arg.is_op(Opcode::FPExt) => storable(builder, arg.operand(0)),
        _ => arg,
    }
}

fn write_record(call: Value, fields: &[Value]) {
    let (module, context) = (call.module(), call.context());
    let room = |field: &Value| module.store_size_of(field.ty()).next_multiple_of(WORD);
    let bytes = WORD + fields.iter().map(room).sum::<u64>();
    let pointer = context.pointer(space::GLOBAL);

    let before = call.block();
    let after = call.split_block();
    let writing = call.function().append_block();
    before.terminator().into_iter().for_each(Value::erase);
    let builder = Builder::at_end(before);
    let buffer = builder.call_named(BUFFER, pointer, &[]);
    let record = builder.call_named(CLAIM, pointer, &[buffer, context.const_u32(bytes as u32)]);
    let is_full = builder.icmp(IntPredicate::Eq, record, pointer.zero());
    let result = builder.resize(is_full, call.ty(), true);
    builder.branch_if(is_full, after, writing);

    builder.move_to_end(writing);
    let mut offset = WORD;
    for field in fields {
        builder.store(*field, builder.offset(record, context.const_u64(offset)), WORD as u32);
        offset += room(field);
    }
    builder.branch(after);
    call.replace_and_erase(result);
}

struct Strings {
    module: Module,
    all: Vec<Vec<u8>>,
}

impl Strings {
    /// The index of the string at an address. One that the kernel picks as it runs, as in `x ? "yes" : "no"`, is found
    /// by comparing it with the address of each string in the module. Any other address stands for an empty string.
    fn index(&mut self, builder: &Builder, address: Value) -> Value {
        if let Some(text) = self.text(address) {
            return self.intern(&text);
        }
        let mut index = self.intern(b"");
        for variable in self.module.globals() {
            let Some(bytes) = self.contents(variable).filter(|bytes| bytes.ends_with(&[0])) else { continue };
            let mut offset = 0;
            for text in bytes.split(|&byte| byte == 0) {
                if !text.is_empty() {
                    let start = builder.offset(variable, builder.context().const_u64(offset));
                    let start = builder.cast(Opcode::AddrSpaceCast, start, address.ty());
                    index = builder.select(builder.icmp(IntPredicate::Eq, address, start), self.intern(text), index);
                }
                offset += text.len() as u64 + 1;
            }
        }
        index
    }

    fn intern(&mut self, text: &[u8]) -> Value {
        let index = self.all.iter().position(|known| known == text).unwrap_or_else(|| {
            self.all.push(text.to_vec());
            self.all.len() - 1
        });
        self.module.context().const_u32(index as u32)
    }

    /// The string at a constant address.
    fn text(&self, mut address: Value) -> Option<Vec<u8>> {
        let mut offset = 0;
        while !address.is(ValueKind::Global) {
            if !address.is_op(Opcode::AddrSpaceCast) {
                let step = address.is_op(Opcode::GetElementPtr).then(|| self.module.gep_offset(address))??;
                offset += step.terms.is_empty().then_some(step.constant)?;
            }
            address = address.operand(0);
        }
        let bytes = self.contents(address)?;
        Some(bytes.get(usize::try_from(offset).ok()?..)?.iter().copied().take_while(|&byte| byte != 0).collect())
    }

    /// The bytes of a read-only variable that holds only characters.
    fn contents(&self, variable: Value) -> Option<Vec<u8>> {
        let initializer = variable.initializer().filter(|it| variable.is_read_only() && is_characters(it.ty()))?;
        let byte = |offset| self.module.fold_load(initializer, self.module.context().int(8), offset)?.as_u64();
        Some((0..self.module.size_of(initializer.ty())).map(|offset| byte(offset).unwrap_or(0) as u8).collect())
    }
}

/// Clang makes a struct of an array that ends in many zeros.
fn is_characters(ty: Type) -> bool {
    match ty.kind() {
        TypeKind::Array(element, _) => is_characters(element),
        TypeKind::Struct => ty.fields().into_iter().all(is_characters),
        _ => ty.int_bits() == Some(8),
    }
}
