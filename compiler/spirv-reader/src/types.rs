//! SPIR-V's types, and how LLVM spells them.

use std::collections::BTreeMap;
use std::fmt;

use rspirv::dr::Instruction;
use rspirv::spirv::{Decoration, Dim, Op, StorageClass, Word};

use crate::module::{Module, Operands};
use crate::{Result, invalid, list, unsupported};

/// Clang's address spaces for spir64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Private = 0,
    Global = 1,
    Constant = 2,
    Local = 3,
    Generic = 4,
}

impl Space {
    pub fn of(storage_class: Word) -> Result<Self> {
        match StorageClass::from_u32(storage_class) {
            // Each function keeps its own copy of the built-in variables that it reads.
            Some(StorageClass::Function | StorageClass::Input) => Ok(Self::Private),
            Some(StorageClass::CrossWorkgroup) => Ok(Self::Global),
            Some(StorageClass::UniformConstant) => Ok(Self::Constant),
            Some(StorageClass::Workgroup) => Ok(Self::Local),
            Some(StorageClass::Generic) => Ok(Self::Generic),
            other => unsupported(other),
        }
    }
}

impl fmt::Display for Space {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "ptr addrspace({})", *self as u8)
    }
}

/// A scalar or a vector. A Boolean is an integer of one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Numeric {
    pub is_float: bool,
    pub bits: u32,
    pub lanes: u32,
}

impl Numeric {
    pub const fn int(bits: u32) -> Self {
        Self { is_float: false, bits, lanes: 1 }
    }

    pub fn with_lanes(self, lanes: u32) -> Self {
        Self { lanes, ..self }
    }

    /// Integers of that width, with as many lanes.
    pub fn ints(self, bits: u32) -> Self {
        Self::int(bits).with_lanes(self.lanes)
    }

    /// The constant that has `scalar` in each lane.
    pub fn splat(self, scalar: impl fmt::Display) -> String {
        if self.lanes == 1 { scalar.to_string() } else { format!("splat ({} {scalar})", self.with_lanes(1)) }
    }

    /// As in the name of an LLVM intrinsic.
    pub fn suffix(self) -> String {
        let scalar = format!("{}{}", if self.is_float { 'f' } else { 'i' }, self.bits);
        if self.lanes == 1 { scalar } else { format!("v{}{scalar}", self.lanes) }
    }

    /// As in OpenCL C.
    pub fn c_name(self, signed: bool) -> String {
        let scalar = match (self.is_float, self.bits) {
            (true, 16) => "half",
            (true, 32) => "float",
            (true, _) => "double",
            (false, 8) => "char",
            (false, 16) => "short",
            (false, 32) => "int",
            (false, _) => "long",
        };
        format!("{}{scalar}{}", if signed || self.is_float { "" } else { "u" }, self.width_suffix())
    }

    /// What ends the names of a vector type and of the built-ins that load and store it.
    pub fn width_suffix(self) -> String {
        if self.lanes == 1 { String::new() } else { self.lanes.to_string() }
    }
}

impl fmt::Display for Numeric {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self { lanes: 2.., .. } => write!(formatter, "<{} x {}>", self.lanes, self.with_lanes(1)),
            Self { is_float: true, .. } => formatter.write_str(&self.c_name(true)),
            Self { bits, .. } => write!(formatter, "i{bits}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    pub dim: Dim,
    pub depth: bool,
    pub arrayed: bool,
    /// SPIR-V's access qualifier: read-only, write-only or both.
    pub access: Word,
}

impl Image {
    /// As in OpenCL C, without the `_t`.
    pub fn c_name(self) -> String {
        let shape = match self.dim {
            Dim::Dim1D => "1d",
            Dim::Dim2D => "2d",
            Dim::Dim3D => "3d",
            _ => "1d_buffer",
        };
        format!("image{shape}{}{}", if self.arrayed { "_array" } else { "" }, if self.depth { "_depth" } else { "" })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Void,
    Numeric(Numeric),
    Pointer {
        space: Space,
        pointee: Word,
    },
    Array {
        element: Word,
        length: u64,
    },
    Struct {
        members: Vec<Word>,
        packed: bool,
    },
    Image(Image),
    Sampler,
    Event,
    Pipe {
        access: Word,
    },
    /// A queue, a device event or a reservation, by its name in LLVM.
    Handle(&'static str),
    /// Types that no LLVM value has: opaque structures, functions and sampled images.
    Opaque,
}

pub type Types = BTreeMap<Word, Type>;

impl Module {
    pub fn declare_type(&mut self, instruction: &Instruction) -> Result<()> {
        let word = |index| instruction.word(index);
        let declared = match instruction.op() {
            Op::TypeVoid => Type::Void,
            Op::TypeBool => Type::Numeric(Numeric::int(1)),
            Op::TypeInt => Type::Numeric(Numeric::int(word(0)?)),
            Op::TypeFloat if instruction.operands.len() == 1 => {
                Type::Numeric(Numeric { is_float: true, bits: word(0)?, lanes: 1 })
            }
            Op::TypeVector => Type::Numeric(self.numeric(word(0)?)?.with_lanes(word(1)?)),
            Op::TypePointer => Type::Pointer { space: Space::of(word(0)?)?, pointee: word(1)? },
            Op::TypeArray => Type::Array { element: word(0)?, length: self.scalar(word(1)?)? },
            Op::TypeStruct => Type::Struct {
                members: instruction.words(0)?,
                packed: self.is_decorated(instruction.id(), Decoration::CPacked),
            },
            Op::TypeImage => match (Dim::from_u32(word(1)?), word(4)?) {
                (Some(dim @ (Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::DimBuffer)), 0) => {
                    Type::Image(Image { dim, depth: word(2)? == 1, arrayed: word(3)? == 1, access: word(7)? })
                }
                _ => return unsupported(&instruction.operands),
            },
            Op::TypeSampler => Type::Sampler,
            Op::TypeEvent => Type::Event,
            Op::TypePipe => Type::Pipe { access: word(0)? },
            Op::TypeQueue => Type::Handle("Queue"),
            Op::TypeDeviceEvent => Type::Handle("DeviceEvent"),
            Op::TypeReserveId => Type::Handle("ReserveId"),
            Op::TypeOpaque | Op::TypeFunction | Op::TypeSampledImage => Type::Opaque,
            op => return unsupported(op),
        };
        self.types.insert(instruction.id(), declared);
        Ok(())
    }

    pub fn ty(&self, id: Word) -> Result<&Type> {
        self.types.get(&id).map_or_else(|| invalid(format_args!("%{id} is no type")), Ok)
    }

    pub fn type_of(&self, value: Word) -> Result<Word> {
        self.value_types.get(&value).map_or_else(|| invalid(format_args!("%{value} is no value")), |&ty| Ok(ty))
    }

    pub fn numeric(&self, id: Word) -> Result<Numeric> {
        match self.ty(id)? {
            &Type::Numeric(numeric) => Ok(numeric),
            _ => invalid(format_args!("%{id} is no scalar or vector type")),
        }
    }

    pub fn numeric_of(&self, value: Word) -> Result<Numeric> {
        self.numeric(self.type_of(value)?)
    }

    /// The address space and the pointee type of a pointer value.
    pub fn pointer_of(&self, value: Word) -> Result<(Space, Word)> {
        match self.ty(self.type_of(value)?)? {
            &Type::Pointer { space, pointee } => Ok((space, pointee)),
            _ => invalid(format_args!("%{value} is no pointer")),
        }
    }

    pub fn spell(&self, mut id: Word) -> Result<String> {
        let mut lengths = Vec::new();
        let innermost = loop {
            break match self.ty(id)? {
                &Type::Array { element, length } => {
                    lengths.push(format!("[{length} x "));
                    id = element;
                    continue;
                }
                Type::Void => "void".to_owned(),
                Type::Numeric(numeric) => numeric.to_string(),
                Type::Pointer { space, .. } => space.to_string(),
                Type::Struct { .. } => format!("%t{id}"),
                Type::Image(image) => {
                    let (dim, depth, arrayed) = (image.dim as Word, image.depth as Word, image.arrayed as Word);
                    format!("target(\"spirv.Image\", void, {dim}, {depth}, {arrayed}, 0, 0, 0, {})", image.access)
                }
                Type::Sampler => "target(\"spirv.Sampler\")".to_owned(),
                Type::Event => "target(\"spirv.Event\")".to_owned(),
                Type::Pipe { access } => format!("target(\"spirv.Pipe\", {access})"),
                Type::Handle(name) => format!("target(\"spirv.{name}\")"),
                Type::Opaque => "i8".to_owned(),
            };
        };
        Ok(lengths.concat() + &innermost + &"]".repeat(lengths.len()))
    }

    pub fn struct_definitions(&self) -> Result<String> {
        let mut text = String::new();
        for (id, ty) in &self.types {
            if let Type::Struct { members, packed } = ty {
                let members = list(members.iter().map(|&member| self.spell(member)))?;
                text += &format!("%t{id} = type {}\n", braced(&members, *packed));
            }
        }
        Ok(text)
    }
}

pub fn braced(members: &str, packed: bool) -> String {
    if packed { format!("<{{ {members} }}>") } else { format!("{{ {members} }}") }
}
