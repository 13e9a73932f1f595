//! A random kernel: its variables, and phases of statements with barriers between them.
//!
//! In each phase a work-item owns one slice of the local and of the global memory, and the slices then change hands.

use std::fmt;

use fastrand::Rng;

pub const ITEMS: usize = 32;
pub const GROUPS: usize = 2;
/// The bytes that a memory pointer may reach.
pub const SLICE: usize = 48;
/// Each work-item has a slice, and a place for its checksum.
pub const BYTES: usize = GROUPS * ITEMS * (SLICE + 16);
pub const ARRAY_LENGTH: usize = 5;
pub const COUNTERS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub signed: bool,
    pub bits: usize,
    pub lanes: usize,
}

impl Type {
    pub const UINT: Self = Self { signed: false, bits: 32, lanes: 1 };

    pub fn bytes(self) -> usize {
        self.bits / 8 * self.lanes
    }

    pub fn scalar(self) -> Self {
        Self { lanes: 1, ..self }
    }

    pub fn is_standard(self) -> bool {
        [8, 16, 32, 64].contains(&self.bits)
    }

    /// The type in which arithmetic wraps. C would promote a narrow scalar to `int`.
    pub fn wrapping(self) -> Self {
        let is_promoted = self.lanes == 1 && self.is_standard() && self.bits < 32;
        Self { signed: false, bits: if is_promoted { 32 } else { self.bits }, ..self }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}x{}", if self.signed { 'i' } else { 'u' }, self.bits, self.lanes)
    }
}

/// A variable that points to a slice.
#[derive(Clone, Copy)]
pub struct Memory {
    pub name: &'static str,
    pub space: &'static str,
    pub align: usize,
}

pub struct Generator {
    pub rng: Rng,
    /// Those of `v0`, `v1` and so on.
    pub variables: Vec<Type>,
    /// The elements of `a0`, a private array, and of `a1`, a local one.
    pub arrays: [Type; 2],
    pub memories: Vec<Memory>,
    /// Of the current phase: how many there are to be, and how many are placed.
    pub labels: std::ops::Range<usize>,
    pub next_label: usize,
    pub loop_depth: usize,
    /// What ends a phase. Most programs have nothing, since barriers make lavapipe slow to compile.
    barrier: &'static str,
}

impl Generator {
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    pub fn standard_scalar(&mut self) -> Type {
        Type { signed: self.rng.bool(), bits: self.pick(&[8, 16, 32, 32, 64]), lanes: 1 }
    }

    pub fn any_scalar(&mut self) -> Type {
        let standard = self.standard_scalar();
        if self.rng.u8(..8) == 0 { Type { bits: self.pick(&[5, 24, 33, 72, 128]), ..standard } } else { standard }
    }

    pub fn any_vector(&mut self) -> Type {
        Type { lanes: self.pick(&[2, 2, 2, 3, 3, 3, 4, 4, 4, 8, 16]), ..self.standard_scalar() }
    }

    /// One without padding, of at most 32 bytes.
    pub fn memory_type(&mut self) -> Type {
        let scalar = self.standard_scalar();
        Type { lanes: self.pick(&[1, 1, 1, 1, 1, 2, 2, 4, 4, 8, 16]).min(32 / scalar.bytes()), ..scalar }
    }

    fn phase(&mut self, number: usize, stride: usize) -> String {
        let owner = if self.barrier.is_empty() { "id".into() } else { format!("(id + turn + {number}) % {ITEMS}") };
        let mut text = format!("l = shared + {owner} * {stride}; g = out + (group * {ITEMS} + {owner}) * {SLICE};\n");
        text += &format!("a1 = table + {owner} * {ARRAY_LENGTH};\n");
        for Memory { name, .. } in self.memories.clone().into_iter().filter(|memory| memory.space == "generic") {
            text += &format!("{name} = {};\n", self.pick(&["p", "l", "g"]));
        }
        self.labels = self.next_label..self.next_label + self.pick(&[0, 0, 1, 2, 4]);
        let count = self.rng.usize(2..5);
        text += &self.statements(count, if self.barrier.is_empty() { 3 } else { 2 });
        text.extend((self.next_label..self.labels.end).map(|label| format!("label{label}:;\n")));
        self.next_label = self.labels.end;
        text + self.barrier
    }
}

/// A kernel named `k` and the seed. More groups than [`GROUPS`] repeat the work in further buffers of [`BYTES`].
pub fn generate(seed: u64) -> String {
    let mut it = Generator {
        rng: Rng::with_seed(seed),
        variables: vec![Type::UINT],
        arrays: [Type::UINT; 2],
        memories: Vec::new(),
        labels: 0..0,
        next_label: 0,
        loop_depth: 0,
        barrier: if seed % 4 == 0 { "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n" } else { "" },
    };
    for index in 0..it.rng.usize(3..7) {
        let ty = if index < 4 { it.any_scalar() } else { it.any_vector() };
        it.variables.push(ty);
    }
    it.arrays = [it.standard_scalar(), it.standard_scalar()];
    // With an odd stride, neighbours' slices share words.
    let (stride, align) = it.pick(&[(SLICE + 1, 1), (SLICE + 2, 2), (SLICE + 4, 4), (SLICE, 16)]);
    let named = [("p", "private", 16), ("l", "local", align), ("g", "global", 16), ("q", "generic", align)];
    let count = if it.rng.bool() { 4 } else { 3 };
    it.memories = named[..count].iter().map(|&(name, space, align)| Memory { name, space, align }).collect();

    let ([private, local], slices, elements) = (it.arrays, ITEMS * stride, ITEMS * ARRAY_LENGTH);
    let mut text = format!(
        "kernel void k{seed}(global uchar *out) {{
local uchar shared[{slices}] __attribute__((aligned(16))); local {local} table[{elements}], *a1;
uchar first[{SLICE}] __attribute__((aligned(16))), second[{SLICE}] __attribute__((aligned(16)));
uint id = get_local_id(0), group = get_group_id(0) % {GROUPS}, fuel = 12, turn = 0, i0 = 0, i1 = 0, i2 = 0, i3 = 0;
out += get_group_id(0) / {GROUPS} * {BYTES};
ulong sum = stir({seed}, group * {ITEMS} + id + 1);
private uchar *p = first; local uchar *l = shared + id * {stride}; global uchar *g = out + (group * {ITEMS} + id) * {SLICE};
{private} a0[{ARRAY_LENGTH}]; Padded s0 = {{sum, sum >> 9, (short)id, {{1, group, 3}}, {{{{7}}}}}}, s1 = s0;
EACH({SLICE}) sum = stir(sum, i), first[i] = sum, second[i] = sum >> 8, l[i] = sum >> 16, g[i] = sum >> 24;
EACH({ARRAY_LENGTH}) sum = stir(sum, i), a0[i] = sum, table[id * {ARRAY_LENGTH} + i] = ~sum;
"
    );
    if count == 4 {
        text += "generic uchar *q;\n";
    }
    let mut checksum = String::new();
    for (index, ty) in it.variables.iter().enumerate() {
        let lanes: Vec<_> =
            (0..ty.lanes).map(|lane| format!("({})stir(sum, {})", ty.scalar(), index * 16 + lane)).collect();
        text += &format!("{ty} v{index} = {{{}}};\n", lanes.join(", "));
        checksum.extend((0..ty.lanes).map(|lane| match ty.lanes {
            1 => format!("sum = stir(sum, v{index}) + (ulong)(v{index} >> {});\n", ty.bits / 2),
            _ => format!("sum = sum * 33 + v{index}[{lane}];\n"),
        }));
    }
    text += it.barrier;
    for number in 0..it.rng.usize(1..3) {
        text += &match it.rng.u8(..3) {
            0 => format!("for (turn = 0; turn < 2 + group; turn++) {{\n{}}}\n", it.phase(number, stride)),
            _ => it.phase(number, stride),
        };
    }
    let sums = GROUPS * ITEMS * SLICE;
    text + &checksum
        + &format!(
            "EACH({SLICE}) sum = stir(sum, first[i] | second[i] << 8 | l[i] << 16);
EACH({ARRAY_LENGTH}) sum = stir(sum, a0[i]) + a1[i];
sum = stir(sum + s0.a, s0.b) + s0.c.z + s0.d[id % 3] + stir(s0.u.longs[0], s0.u.longs[1]) + s1.u.words[id % 4];
((global ulong *)(out + {sums}))[group * {ITEMS} + id] = sum;
}}
"
        )
}
