//! A block's literal on its way from one kernel to another.
//!
//! It travels as its bytes, unless it captures an image or a sampler. Those have no bytes, so such a literal travels
//! as a structure with their words in their place, and each side copies it field by field.

use trefoil_llvm::{Builder, GepFlags, Type, TypeKind, Value};

use crate::work_item::{FROM_WORDS, WORDS_OF};

/// The type in which a literal of this type travels.
pub fn travelling(ty: Type) -> Type {
    let context = ty.context();
    match ty.kind() {
        TypeKind::Target if is_image(ty) => context.int(32).vector(4),
        TypeKind::Target => context.int(32),
        TypeKind::Struct if ty.fields().into_iter().any(|field| field.kind() == TypeKind::Target) => {
            context.structure(&ty.fields().into_iter().map(travelling).collect::<Vec<_>>(), true)
        }
        _ => ty,
    }
}

pub fn captures_image(ty: Type) -> bool {
    ty.kind() == TypeKind::Struct && ty.fields().into_iter().any(is_image)
}

fn is_image(ty: Type) -> bool {
    ty.kind() == TypeKind::Target && !ty.target_integers().is_empty()
}

/// The address of the literal at `source` as one of the other type: to its travelling type, or back.
pub fn convert(builder: &Builder, source: Value, from: Type, to: Type, align: u32) -> Value {
    if from == to {
        return source;
    }
    let (context, module) = (builder.context(), builder.module());
    // Only the variables of a function's first block become values.
    let first = builder.block().function().instructions().next();
    let copy = first.map_or_else(|| builder.alloca(to, align), |first| Builder::before(first).alloca(to, align));
    for ((from_field, to_field), index) in from.fields().into_iter().zip(to.fields()).zip(0..) {
        let field =
            |ty, base| builder.gep(ty, base, &[context.const_u32(0), context.const_u32(index)], GepFlags::empty());
        let (source, target) = (field(from, source), field(to, copy));
        if from_field == to_field {
            builder.memcpy(target, 1, source, 1, context.const_u64(module.size_of(to_field)));
        } else {
            let (name, opaque) =
                if from_field.kind() == TypeKind::Target { (WORDS_OF, from_field) } else { (FROM_WORDS, to_field) };
            // Each type needs a declaration of its own.
            let suffix = opaque.to_string().replace(|c: char| !c.is_alphanumeric(), "");
            let value = builder.load(from_field, source, 1);
            let call = builder.call_named(&format!("_Z{}{name}.{suffix}", name.len()), to_field, &[value]);
            call.add_function_attributes(&["memory", "willreturn", "nounwind"]);
            builder.store(call, target, 1);
        }
    }
    copy
}
