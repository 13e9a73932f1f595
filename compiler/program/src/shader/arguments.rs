//! Makes a kernel's arguments from the entry's parameters and the launch's facts.

use trefoil_llvm::{Builder, Context, Linkage, Opcode, Place, Type, TypeKind, Value, space};
use trefoil_protocol::image::Handle;
use trefoil_protocol::{Access, ArgFact, Input};

use super::entry::{Entry, Source};
use crate::work_item::SAMPLER_INITIALIZER;

/// How an argument travels.
#[derive(Clone, Copy)]
pub enum Shape {
    /// A scalar or a vector.
    Number(Type),
    Buffer(Type),
    Local {
        align: u32,
    },
    Struct {
        bytes: u32,
        align: u32,
        in_memory: bool,
    },
    Image(Access),
    Sampler,
}

impl Shape {
    pub fn of(kernel: Value, index: u32) -> Self {
        let (module, ty) = (kernel.module(), kernel.param(index).ty());
        let attribute = |name| kernel.attribute(Place::Param(index), name);
        let align = attribute("align").map_or(1, |align| align.integer() as u32);
        let structure = |ty, in_memory| Self::Struct {
            bytes: module.size_of(ty) as u32,
            align: align.max(module.align_of(ty)),
            in_memory,
        };
        match (attribute("byval"), ty.kind()) {
            (Some(by_value), _) => structure(by_value.ty(), true),
            (_, TypeKind::Struct | TypeKind::Array(..)) => structure(ty, false),
            (_, TypeKind::Pointer(space::LOCAL)) => Self::Local { align },
            (_, TypeKind::Pointer(_)) => Self::Buffer(ty),
            (_, TypeKind::Target) => match ty.target_integers().last() {
                Some(0) => Self::Image(Access::READ),
                Some(1) => Self::Image(Access::WRITE),
                Some(_) => Self::Image(Access::all()),
                None => Self::Sampler,
            },
            _ => Self::Number(ty),
        }
    }

    /// The offset and the type of each parameter that carries the argument. A struct travels as plain words, since
    /// its LLVM type does not cover every member of a union.
    pub fn parts(self, context: Context) -> Vec<(u32, Type)> {
        match self {
            Self::Number(ty) | Self::Buffer(ty) => vec![(0, ty)],
            Self::Local { .. } | Self::Sampler => vec![(0, context.int(32))],
            Self::Image(_) => vec![(0, context.int(32).vector(4))],
            Self::Struct { bytes, .. } => {
                let step = 1 << bytes.trailing_zeros().min(2);
                (0..bytes).step_by(step as usize).map(|offset| (offset, context.int(step * 8))).collect()
            }
        }
    }
}

/// Gives the entry its body.
pub fn call_kernel(entry: &Entry, kernel: Value) {
    let builder = Builder::at_end(entry.function.append_block());
    let args: Vec<_> = kernel.params().zip(0..).map(|(it, index)| argument(&builder, entry, index, it.ty())).collect();
    builder.call(kernel, &args);
    builder.ret(None);
}

fn argument(builder: &Builder, entry: &Entry, index: u32, ty: Type) -> Value {
    let (context, module) = (builder.context(), builder.module());
    let (shape, fact) = (entry.shapes[index as usize], entry.fact(index));
    let passed = |offset| entry.get(Source::Input(Input::Arg(index), offset));
    let part = |offset: u32| match (fact, passed(offset).ty()) {
        (ArgFact::Value(bits), ty) if offset < 8 => {
            let integer = context.int(module.store_size_of(ty) as u32 * 8).const_int(bits >> (offset * 8));
            builder.bitcast(integer, ty)
        }
        _ => passed(offset),
    };
    match (shape, fact) {
        (Shape::Number(_), _) => part(0),
        (Shape::Buffer(_), ArgFact::NullBuffer) => ty.zero(),
        (Shape::Buffer(_), _) => passed(0),
        (Shape::Local { align }, ArgFact::Local { bytes }) => {
            // Programs give a pointer's size and use a little more, and LLVM deletes an access past a variable's end.
            let ty = context.int(8).array(u64::from(bytes).next_multiple_of(16));
            let variable = module.add_global(&format!("arg{index}"), ty, space::LOCAL);
            variable.set_initializer(variable.value_type().undef());
            variable.set_linkage(Linkage::Internal);
            variable.set_alignment(align);
            variable
        }
        (Shape::Local { .. }, _) => {
            builder.offset(entry.get(Source::LocalBase), builder.cast(Opcode::ZExt, passed(0), context.int(64)))
        }
        (Shape::Struct { bytes, align, in_memory }, _) => {
            let copy = builder.alloca(context.int(8).array(bytes.into()), align.max(4));
            for (offset, ty) in shape.parts(context) {
                let address = builder.offset(copy, context.const_u64(offset.into()));
                builder.store(part(offset), address, module.align_of(ty));
            }
            if in_memory { copy } else { builder.load(ty, copy, align) }
        }
        (Shape::Sampler, _) => builder.call_named(SAMPLER_INITIALIZER, ty, &[part(0)]),
        (Shape::Image(_), _) => {
            let words = match fact {
                ArgFact::Value(traits) => builder.insert_element(
                    passed(0),
                    context.const_u32(traits as u32),
                    context.const_u32(Handle::TRAITS_WORD),
                ),
                _ => passed(0),
            };
            builder.call_named(&format!("__trefoil_make_image.{index}"), ty, &[words])
        }
    }
}
