//! Random arguments. They break any rule that a driver can check, but do not lie about the application's own memory:
//! a size is small enough for it, or too large for any address space.

use std::ffi::CStr;

use trefoil_tests::*;

use super::objects::{MOST_BYTES, Objects, SOURCE};

const HUGE: [usize; 4] = [1 << 63, (1 << 63) + 128, usize::MAX - 127, usize::MAX];

pub struct Arguments<'a> {
    pub values: Vec<usize>,
    /// A handle is of the wrong kind, or none of ours.
    pub holds_impostor: bool,
    /// Where the call puts a new event, and a new mutable command.
    pub made: Box<[usize; 2]>,
    objects: &'a mut Objects,
    random: &'a mut fastrand::Rng,
    /// Where the next array goes in the scratch memory.
    used: usize,
}

extern "C" fn do_nothing() {}

impl<'a> Arguments<'a> {
    pub fn new(objects: &'a mut Objects, random: &'a mut fastrand::Rng) -> Self {
        Self { values: Vec::new(), holds_impostor: false, made: Box::default(), objects, random, used: 0 }
    }

    /// Adds the C arguments that a word of a signature stands for.
    pub fn add(&mut self, word: &str) {
        let values = match word {
            "rarely" => vec![],
            "reply" => vec![self.pick(&[0, 1, 4, 8, 1 << 16, 1 << 16]), self.one("answer"), self.one("out")],
            "listing" => vec![self.pick(&[0, 1, 8]), self.one("answer"), self.one("out")],
            "waits" => {
                let list = if self.is_rare() { self.list("event") } else { vec![0, 0] };
                [list, vec![self.one("new-event")]].concat()
            }
            "devices" | "queues" | "events" | "mems" | "programs" | "pointers" => self.list(&word[..word.len() - 1]),
            "destination" => {
                let queue = if self.is_rare() { self.handle("queue") } else { 0 };
                vec![self.handle("recording"), queue, if self.is_rare() { self.properties() } else { 0 }]
            }
            "sync" => {
                let list = if self.is_rare() { self.list("index") } else { vec![0, 0] };
                let place = (&raw mut self.made[1]).expose_provenance();
                [list, vec![self.one("out"), self.pick(&[0, 0, place])]].concat()
            }
            "updates" => {
                let value = self.objects.live("mem", self.random);
                let argument = [self.one("index"), self.pick(&[4, 8]), self.array(&[value])];
                let (count, dimensions) = (self.random.usize(..2), self.pick(&[0, 0, 0, 1, 4]));
                let arguments = if count > 0 { self.array(&argument) } else { 0 };
                let mut config = vec![self.handle("command"), count, dimensions << 32, arguments, 0, 0];
                config.extend([(); 3].map(|()| if self.is_rare() { self.one("region") } else { 0 }));
                let (kind, config) = (usize::from(self.is_rare()), self.array(&config));
                vec![1, self.array(&[kind]), self.array(&[config])]
            }
            "binaries" => {
                let (whole, length) = (self.objects.binary.as_ptr().addr(), self.objects.binary.len());
                let (lengths, binary) =
                    (self.pick(&[0, 1, length - 1, length, length, usize::MAX]), self.or_null(whole));
                vec![self.array(&[lengths; 3]), self.array(&[binary; 3])]
            }
            "value" => {
                let kind = self.pick(&["mem", "mem", "sampler", "queue", "pointer"]);
                let value = if self.is_rare() { self.one("size") } else { self.objects.live(kind, self.random) };
                vec![self.pick(&[0, 4, 8, 8, 8, 16, usize::MAX]), self.array(&[value; 2])]
            }
            _ => vec![self.one(word)],
        };
        self.values.extend(values);
    }

    fn one(&mut self, word: &str) -> usize {
        match word {
            "nothing" => 0,
            "bool" => self.random.usize(..2),
            "index" if self.is_rare() => u32::MAX as usize,
            "index" => self.random.usize(..4),
            "flags" if self.is_rare() => self.random.usize(..) >> self.random.u8(..64),
            "flags" => self.pick(&[0, 0, 0, 0, 1, 2, 3, 4, 8, 16, 32, 128, 256, 512, 1024]),
            "size" | "extent" | "pitch" if self.random.u8(..16) == 0 => self.pick(&HUGE),
            "size" => self.pick(&[0, 0, 1, 3, 4, 8, 16, 24, 128, 256, MOST_BYTES - 1, MOST_BYTES]),
            "extent" => self.pick(&[0, 1, 1, 1, 2, 4, 16, 17]),
            "pitch" => self.pick(&[0, 0, 0, 0, 0, 0, 1, 64, 256, MOST_BYTES]),
            "origin" if self.random.bool() => self.array(&[0; 3]),
            "origin" | "region" => {
                let extents =
                    [self.one("extent"), self.one("extent"), if self.is_rare() { self.one("extent") } else { 1 }];
                self.array(&extents)
            }
            "host" | "pointer" => self.place_in(self.objects.host),
            "host?" if self.is_rare() => self.one("host"),
            "host?" => 0,
            "shared" if self.is_rare() || self.objects.shared == 0 => self.one("host"),
            "shared" => self.place_in(self.objects.shared),
            "mapped" => self.objects.live("mapped", self.random),
            // Zeroed, since one query reads pointers from its answer.
            "answer" => self.array(&[0; 1 << 13]),
            "out" => self.array(&[0; 3]),
            "new-event" => {
                let place = (&raw mut self.made[0]).expose_provenance();
                self.pick(&[0, place])
            }
            "callback" => self.pick(&[0, do_nothing as extern "C" fn() as usize]),
            "name" => self.text(&[c"", c"plain", c"pictures", c"\xFF\xFE", c"clIcdGetPlatformIDsKHR"]),
            "options" => self.text(&[c"", c"-w", c"-D", c"-I \"open", c"-create-library", c"\xFF"]),
            "texts" => {
                let text = self.text(&[SOURCE, c"", c"kernel ("]);
                self.array(&[text; 3])
            }
            "properties" => self.properties(),
            "format" => {
                let (order, kind) = (self.enumerant(CL_R as usize), self.enumerant(CL_SNORM_INT8 as usize));
                self.array(&[order | (kind << 32)])
            }
            "description" => {
                let mut fields = vec![self.enumerant(CL_MEM_OBJECT_BUFFER as usize)];
                fields.extend(["extent", "extent", "extent", "extent", "pitch", "pitch"].map(|word| self.one(word)));
                fields.push(usize::from(self.is_rare()));
                fields.push(if self.is_rare() { self.objects.live("mem", self.random) } else { 0 });
                self.array(&fields)
            }
            _ => match word.strip_prefix("0x") {
                Some(first) => self.enumerant(usize::from_str_radix(first, 16).unwrap()),
                None => self.handle(word),
            },
        }
    }

    fn handle(&mut self, kind: &str) -> usize {
        let choice = self.random.u8(..40);
        self.holds_impostor |= choice < 2;
        match choice {
            0 => self.objects.impostor,
            1 => self.objects.of_another_kind(kind, self.random),
            2 => 0,
            3 => *self.random.choice(&self.objects.released).unwrap(),
            _ => self.objects.live(kind, self.random),
        }
    }

    /// A count and an array, which may disagree on whether the list is empty.
    fn list(&mut self, word: &str) -> Vec<usize> {
        let count = self.pick(&[0, 1, 1, 1, 2, 3]);
        let mut entries: Vec<_> = (0..count).map(|_| self.one(word)).collect();
        entries.resize(3, 0);
        vec![count, if count > 0 || self.is_rare() { self.array(&entries) } else { 0 }]
    }

    fn properties(&mut self) -> usize {
        let mut list = Vec::new();
        while self.random.u8(..3) == 0 {
            let first = self.pick(&[0x1085, 0x1093, 0x1152, 0x1293, 0x12B1, 0x5000]);
            list.extend([first + self.random.usize(..3), self.one("flags")]);
        }
        list.push(0);
        self.array(&list)
    }

    /// Mostly one of the first few that follow `first`.
    fn enumerant(&mut self, first: usize) -> usize {
        let count = self.pick(&[1, 4, 8, 16, 128]);
        first + self.random.usize(..count)
    }

    fn text(&mut self, texts: &[&CStr]) -> usize {
        let text = self.pick(texts).as_ptr().addr();
        self.or_null(text)
    }

    fn place_in(&mut self, memory: usize) -> usize {
        let offset = self.pick(&[0, 0, 1, 128, MOST_BYTES]);
        self.or_null(memory + offset)
    }

    fn array(&mut self, words: &[usize]) -> usize {
        let place = &mut self.objects.scratch[self.used..][..size_of_val(words)];
        place.copy_from_slice(bytemuck::cast_slice(words));
        self.used += place.len();
        let address = place.as_mut_ptr().expose_provenance();
        self.or_null(address)
    }

    fn or_null(&mut self, address: usize) -> usize {
        if self.random.u8(..20) == 0 { 0 } else { address }
    }

    fn is_rare(&mut self) -> bool {
        self.random.u8(..6) == 0
    }

    fn pick<T: Copy>(&mut self, values: &[T]) -> T {
        *self.random.choice(values).unwrap()
    }
}
