//! Random expressions, with no side effect and no undefined behaviour.

use super::program::{ARRAY_LENGTH, COUNTERS, Generator, SLICE, Type};

const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

impl Generator {
    pub fn expression(&mut self, ty: Type, depth: usize) -> String {
        if depth == 0 {
            return self.leaf(ty);
        }
        let (x, y) = (self.expression(ty, depth - 1), self.expression(ty, depth / 2));
        let (wrapping, element) = (ty.wrapping(), ty.scalar());
        let text = match self.rng.u8(..14) {
            0..3 => {
                let op = self.pick(&["+", "-", "*"]);
                convert(&format!("{} {op} {}", convert(&x, wrapping), convert(&y, wrapping)), ty)
            }
            3 | 4 => format!("{x} {} {y}", self.pick(&["&", "|", "^"])),
            5 => {
                let count = format!("({ty})({element})({} % {}u)", self.expression(Type::UINT, 0), ty.bits);
                if self.rng.bool() {
                    format!("{x} >> {count}")
                } else {
                    convert(&format!("{} << {}", convert(&x, wrapping), convert(&count, wrapping)), ty)
                }
            }
            // The divisor is neither 0 nor -1.
            6 => format!("{x} {} (({y} & ({ty})~({element})1) | ({ty})({element})2)", self.pick(&["/", "%"])),
            7 => format!("{} ? {x} : {y}", self.condition(depth - 1)),
            8 if ty.lanes > 1 => format!("{x} {} {y} ? {} : {}", self.pick(&COMPARISONS), self.leaf(ty), self.leaf(ty)),
            8 => self.condition(depth - 1),
            9 if ty.lanes > 1 || ty.bits >= 32 => {
                format!("__builtin_elementwise_{}({x}, {y})", self.pick(&["add_sat", "sub_sat", "min", "max"]))
            }
            10 if ty.lanes > 1 => {
                let lanes: Vec<_> = (0..ty.lanes).map(|_| self.rng.usize(..2 * ty.lanes).to_string()).collect();
                format!("__builtin_shufflevector({x}, {y}, {})", lanes.join(", "))
            }
            10 => self.bit_operation(ty, &x, &y),
            11 if ty.lanes == 1 => format!("(int)((float)(short){x} * 0.37f + (float)(char){y})"),
            _ => {
                let from =
                    Type { lanes: ty.lanes, ..if ty.lanes == 1 { self.any_scalar() } else { self.standard_scalar() } };
                convert(&self.expression(from, depth - 1), ty)
            }
        };
        format!("(({ty})({text}))")
    }

    fn bit_operation(&mut self, ty: Type, x: &str, y: &str) -> String {
        let (bits, unsigned) = (ty.bits, Type { signed: false, ..ty });
        match self.rng.u8(..6) {
            0 => format!("__builtin_popcountg(({unsigned}){x})"),
            1 => format!("__builtin_{}g(({unsigned}){x}, {bits})", self.pick(&["clz", "ctz"])),
            2 if ty.is_standard() => format!("__builtin_rotate{}{bits}({x}, {y})", self.pick(&["left", "right"])),
            3 if ty.is_standard() => format!("__builtin_bitreverse{bits}({x})"),
            4 if ty.is_standard() && bits > 8 => format!("__builtin_bswap{bits}({x})"),
            _ => format!("~{x}"),
        }
    }

    pub fn condition(&mut self, depth: usize) -> String {
        let ty = self.any_scalar();
        match self.rng.u8(..6) {
            0 if depth > 0 => {
                format!("({} {} {})", self.condition(depth - 1), self.pick(&["&&", "||"]), self.condition(0))
            }
            1 => format!("({} == 0)", self.index(3)),
            2 => format!("(group == {})", self.rng.u8(..2)),
            _ => format!("({} {} {})", self.expression(ty, depth), self.pick(&COMPARISONS), self.leaf(ty)),
        }
    }

    /// A number below `end`.
    pub fn index(&mut self, end: usize) -> String {
        match self.rng.u8(..4) {
            0 => self.rng.usize(..end).to_string(),
            1 => format!("(i{} % {end})", self.rng.usize(..COUNTERS)),
            _ => format!("((uint)({}) % {end})", self.scalar_variable()),
        }
    }

    fn scalar_variable(&mut self) -> String {
        let index = self.rng.usize(..self.variables.len());
        match self.variables[index].lanes {
            1 => format!("v{index}"),
            lanes => format!("v{index}[{}]", self.rng.usize(..lanes)),
        }
    }

    fn leaf(&mut self, ty: Type) -> String {
        let element = ty.scalar();
        let text = match self.rng.u8(..8) {
            0 => {
                let random = self.rng.u64(..);
                format!("({element}){}ul", self.pick(&[0, 1, 7, !0, 1 << (ty.bits.min(64) - 1), random]))
            }
            _ if ty.lanes == 1 && self.rng.bool() => self.scalar_variable(),
            _ => match self.place() {
                (text, from) if from.lanes == ty.lanes => convert(&text, ty),
                (text, from) if from.lanes == 1 => format!("({element}){text}"),
                (text, from) if ty.lanes == 1 && from.bytes() <= 8 && from.lanes != 3 => {
                    format!("__builtin_astype({text}, u{}x1)", from.bytes() * 8)
                }
                (text, from) if ty.lanes == 1 => format!("{text}[{}]", self.index(from.lanes)),
                (text, from) => {
                    let lanes: Vec<_> = (0..ty.lanes).map(|_| self.rng.usize(..from.lanes).to_string()).collect();
                    convert(&format!("__builtin_shufflevector({text}, {text}, {})", lanes.join(", ")), ty)
                }
            },
        };
        format!("(({ty})({text}))")
    }

    /// Something that can be read and assigned, and its type.
    pub fn place(&mut self) -> (String, Type) {
        match self.rng.u8(..10) {
            0..4 => {
                let index = self.rng.usize(..self.variables.len());
                (format!("v{index}"), self.variables[index])
            }
            4 => {
                let array = self.rng.usize(..2);
                (format!("a{array}[{}]", self.index(ARRAY_LENGTH)), self.arrays[array])
            }
            5 => self.member(),
            _ => {
                let (ty, memory) = (self.memory_type(), self.pick(&self.memories.clone()));
                let is_aligned = ty.bytes() <= memory.align && self.rng.u8(..4) != 0;
                let (kind, step) = if is_aligned { ("any", ty.bytes()) } else { ("odd", 1) };
                let offset = self.index((SLICE - ty.bytes()) / step + 1);
                let qualifier = if self.rng.u8(..10) == 0 { "volatile " } else { "" };
                (format!("(*({qualifier}{} {kind}_{ty} *)({} + {offset} * {step}))", memory.space, memory.name), ty)
            }
        }
    }

    fn member(&mut self) -> (String, Type) {
        let (name, length, signed, bits, lanes) = self.pick(&[
            ("a", 0, false, 8, 1),
            ("b", 0, true, 64, 1),
            ("c", 0, true, 16, 3),
            ("d", 3, true, 32, 1),
            ("u.bytes", 16, false, 8, 1),
            ("u.shorts", 8, true, 16, 1),
            ("u.words", 4, false, 32, 1),
            ("u.longs", 2, true, 64, 1),
            ("u.packed.b", 0, false, 32, 1),
            ("u.packed.c", 0, true, 16, 1),
            ("u.packed.d", 0, true, 64, 1),
        ]);
        let index = if length == 0 { String::new() } else { format!("[{}]", self.index(length)) };
        (format!("s{}.{name}{index}", self.rng.u8(..2)), Type { signed, bits, lanes })
    }
}

fn convert(text: &str, to: Type) -> String {
    if to.lanes == 1 { format!("(({to})({text}))") } else { format!("__builtin_convertvector({text}, {to})") }
}
