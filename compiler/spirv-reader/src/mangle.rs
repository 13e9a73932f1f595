//! The names that clang gives to overloaded built-in functions, by the Itanium C++ ABI.

use crate::types::{Image, Numeric, Space};

/// A parameter's type in OpenCL C.
#[derive(Clone, Debug, PartialEq)]
pub enum CType {
    Number {
        ty: Numeric,
        signed: bool,
    },
    Atomic(Box<CType>),
    Pointer(Box<CType>),
    /// What a pointer points to. The letters are `K` for `const` and `V` for `volatile`.
    Qualified(Space, &'static str, Box<CType>),
    Image(Image),
    Named(&'static str),
}

impl CType {
    pub const INT: Self = Self::Number { ty: Numeric::int(32), signed: true };
    pub const UINT: Self = Self::Number { ty: Numeric::int(32), signed: false };

    pub fn number(ty: Numeric, signed: bool) -> Self {
        Self::Number { ty, signed: signed || ty.is_float }
    }

    pub fn pointer(self, space: Space, qualifiers: &'static str) -> Self {
        let is_plain = space == Space::Private && qualifiers.is_empty();
        Self::Pointer(Box::new(if is_plain { self } else { Self::Qualified(space, qualifiers, Box::new(self)) }))
    }
}

pub fn mangle<'a>(name: &str, parameters: impl IntoIterator<Item = &'a CType>) -> String {
    let mut seen = Vec::new();
    let codes: String = parameters.into_iter().map(|parameter| encode(parameter, &mut seen)).collect();
    format!("_Z{}{}", counted(name), if codes.is_empty() { "v" } else { &codes })
}

fn counted(name: &str) -> String {
    format!("{}{name}", name.len())
}

/// A type other than a scalar is spelled once, and then referred to by its place in `seen`.
fn encode<'a>(ty: &'a CType, seen: &mut Vec<&'a CType>) -> String {
    match seen.iter().position(|&earlier| earlier == ty) {
        Some(0) => return "S_".to_owned(),
        Some(place) => return format!("S{:X}_", place - 1),
        None => {}
    }
    let code = match ty {
        &CType::Number { ty, signed } if ty.lanes == 1 => return scalar_code(ty, signed).to_owned(),
        &CType::Number { ty, signed } => format!("Dv{}_{}", ty.lanes, scalar_code(ty, signed)),
        CType::Atomic(inner) => format!("U7_Atomic{}", encode(inner, seen)),
        CType::Pointer(inner) => format!("P{}", encode(inner, seen)),
        CType::Qualified(Space::Private, letters, inner) => format!("{letters}{}", encode(inner, seen)),
        CType::Qualified(space, letters, inner) => format!("U3AS{}{letters}{}", *space as u8, encode(inner, seen)),
        CType::Image(image) => {
            counted(&format!("ocl_{}_{}", image.c_name(), ["ro", "wo", "rw"][image.access as usize]))
        }
        CType::Named("void") => return "v".to_owned(),
        CType::Named(name) => counted(name),
    };
    seen.push(ty);
    code
}

fn scalar_code(ty: Numeric, signed: bool) -> &'static str {
    let (if_signed, if_unsigned) = match (ty.is_float, ty.bits) {
        (true, 16) => return "Dh",
        (true, 32) => return "f",
        (true, _) => return "d",
        (false, 8) => ("c", "h"),
        (false, 16) => ("s", "t"),
        (false, 32) => ("i", "j"),
        (false, _) => ("l", "m"),
    };
    if signed { if_signed } else { if_unsigned }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected names are clang's own.
    #[test]
    fn repeated_types_are_substituted() {
        let float4 = CType::number(Numeric { is_float: true, bits: 32, lanes: 4 }, true);
        let size = CType::number(Numeric::int(64), false);
        let (to, from) = (float4.clone().pointer(Space::Local, ""), float4.pointer(Space::Global, "K"));
        assert_eq!(
            mangle("async_work_group_strided_copy", [&to, &from, &size, &size, &CType::Named("ocl_event")]),
            "_Z29async_work_group_strided_copyPU3AS3Dv4_fPU3AS1KS_mm9ocl_event"
        );
        let object = CType::Atomic(Box::new(CType::INT)).pointer(Space::Generic, "V");
        let (expected, order) = (CType::INT.pointer(Space::Generic, ""), CType::Named("memory_order"));
        assert_eq!(
            mangle("exchange", [&object, &expected, &CType::INT, &order, &order]),
            "_Z8exchangePU3AS4VU7_AtomiciPU3AS4ii12memory_orderS4_"
        );
    }
}
