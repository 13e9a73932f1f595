//! Random statements. A `goto` spends fuel and a loop's counter only rises, so every program ends.

use super::program::{COUNTERS, Generator, SLICE};

impl Generator {
    pub fn statements(&mut self, count: usize, depth: usize) -> String {
        let mut text = String::new();
        for _ in 0..count {
            if self.next_label < self.labels.end && self.rng.u8(..4) == 0 {
                text += &format!("label{}:;\n", self.next_label);
                self.next_label += 1;
            }
            text += &if depth > 0 && self.rng.u8(..5) < 2 { self.compound(depth - 1) } else { self.simple() };
            text.push('\n');
        }
        text
    }

    fn block(&mut self, depth: usize) -> String {
        let count = self.rng.usize(1..4);
        format!("{{\n{}}}", self.statements(count, depth))
    }

    fn compound(&mut self, depth: usize) -> String {
        match self.rng.u8(..7) {
            0 | 1 => format!("if {} {}", self.condition(1), self.block(depth)),
            2 => format!("if {} {} else {}", self.condition(1), self.block(depth), self.block(depth)),
            3 => {
                let mut text = format!("switch (({}){}) {{\n", self.standard_scalar(), self.index(5));
                let mut labels = ["case 0", "case 1", "case 2: case 4", "default"];
                self.rng.shuffle(&mut labels);
                for label in &labels[..self.rng.usize(2..5)] {
                    text +=
                        &format!("{label}: {}{}\n", self.statements(1, depth), self.pick(&["", "break;", "break;"]));
                }
                text + "}"
            }
            kind => {
                let (counter, end) = (self.loop_depth % COUNTERS, self.index(5));
                self.loop_depth += 1;
                let body = self.block(depth);
                self.loop_depth -= 1;
                match kind {
                    4 => format!("i{counter} = 0; do {body} while (++i{counter} < 4 && {});", self.condition(0)),
                    _ => format!("for (i{counter} = 0; i{counter} <= {end}; i{counter}++) {body}"),
                }
            }
        }
    }

    fn simple(&mut self) -> String {
        let [to, from] = [(); 2].map(|()| self.pick(&self.memories.clone()));
        match self.rng.u8(..20) {
            0..4 if !self.labels.is_empty() => {
                let label = self.rng.usize(self.labels.clone());
                format!("if (fuel && {}) {{ fuel--; goto label{label}; }}", self.condition(0))
            }
            4..7 if self.loop_depth > 0 => format!("if {} {};", self.condition(0), self.pick(&["break", "continue"])),
            7 => {
                let step = self.pick(&[1, 4]);
                let [start, end, length] = [(); 3].map(|()| format!("{} * {step}", self.index(SLICE / 2 / step)));
                match self.rng.bool() {
                    true => format!("__builtin_memmove({} + {start}, {} + {end}, {length});", to.name, from.name),
                    false => format!("__builtin_memset({} + {start}, {}, {length});", to.name, self.index(256)),
                }
            }
            8 => {
                let packed = format!("*({} Packed *)({} + {})", to.space, to.name, self.index(SLICE - 16));
                match self.rng.u8(..4) {
                    0 => format!("{packed} = s0.u.packed;"),
                    1 => format!("s1.u.packed = {packed};"),
                    2 => "{ Padded other = s0; s0 = s1; s1 = other; }".into(),
                    _ => "s0.u = s1.u;".into(),
                }
            }
            9 => format!("p = {} ? first : second;", self.condition(0)),
            10 | 11 if self.memories.len() == 4 => {
                let pointers = format!("{{ generic uchar *all[2] = {{{}, {}}};", to.name, from.name);
                format!("{pointers} q = all[{}]; }}", self.index(2))
            }
            _ => {
                let (place, ty) = self.place();
                let depth = self.rng.usize(..3);
                if ty.lanes > 1 && place.starts_with('v') && self.rng.bool() {
                    return format!("{place}[{}] = {};", self.index(ty.lanes), self.expression(ty.scalar(), depth));
                }
                format!("{place} {} {};", self.pick(&["=", "^="]), self.expression(ty, depth))
            }
        }
    }
}
