//! Just enough of a driver. Structures are arrays of words here, so that they share nothing with the simulator's.

use std::fs::File;
use std::os::fd::AsRawFd;

pub const GEM_CLOSE: u32 = 0x09;
pub const GEM_CREATE: u32 = 0x40;
pub const GEM_MMAP: u32 = 0x41;
pub const CTX: u32 = 0x42;
pub const CS: u32 = 0x44;
pub const INFO: u32 = 0x45;
pub const GEM_VA: u32 = 0x48;
pub const WAIT_CS: u32 = 0x49;
pub const GEM_USERPTR: u32 = 0x51;
pub const SYNCOBJ_CREATE: u32 = 0xbf;
pub const TIMELINE_WAIT: u32 = 0xca;
pub const SYNCOBJ_QUERY: u32 = 0xcb;

pub const GTT: u64 = 2;
pub const VRAM: u64 = 4;
pub const ALWAYS_VALID: u64 = 1 << 6;
pub const READ: u32 = 2;
pub const WRITE: u32 = 4;
pub const EXECUTE: u32 = 8;

pub const GLI_INV: u32 = 1;
pub const GLK_INV: u32 = 1 << 7;
pub const GLV_INV: u32 = 1 << 8;
pub const GL1_INV: u32 = 1 << 9;
pub const GL2_INV: u32 = 1 << 14;
pub const GL2_WB: u32 = 1 << 15;
pub const ALL_CACHES: u32 = GLI_INV | GLK_INV | GLV_INV | GL1_INV | GL2_INV | GL2_WB;

/// A chunk's kind and words.
pub type Chunk = (u32, Vec<u32>);

/// The kernels: the first two add 1 to the word at s[0:1], and store that at s[2:3].
#[derive(Clone, Copy)]
pub enum Kernel {
    Vector,
    Scalar,
    Endless,
}

#[derive(Clone, Copy)]
pub struct Buffer {
    pub handle: u32,
    pub address: u64,
    host: *mut u32,
}

impl Buffer {
    pub fn put(self, at: usize, words: &[u32]) {
        assert!(at + words.len() <= 1024);
        // SAFETY: inside the page, which stays mapped.
        unsafe { self.host.add(at).copy_from(words.as_ptr(), words.len()) };
    }

    pub fn word(self, at: usize) -> u32 {
        assert!(at < 1024);
        // SAFETY: as above.
        unsafe { self.host.add(at).read_volatile() }
    }
}

pub struct Gpu {
    node: File,
    pub context: u32,
    next_address: u64,
    pub code: Buffer,
    pub data: Buffer,
}

pub fn pair(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

pub fn halves(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

pub fn packet(opcode: u32, body: &[u32]) -> Vec<u32> {
    [&[3 << 30 | (body.len() as u32 - 1) << 16 | opcode << 8], body].concat()
}

pub fn set(register: u32, values: &[u32]) -> Vec<u32> {
    packet(0x76, &[&[(register - 0xb000) / 4], values].concat())
}

pub fn wait() -> Vec<u32> {
    packet(0x46, &[0x407])
}

pub fn flush(caches: u32) -> Vec<u32> {
    packet(0x58, &[0, !0, 0xff, 0, 0, 10, caches])
}

pub fn dispatch() -> Vec<u32> {
    packet(0x15, &[1, 1, 1, 0x8045])
}

pub fn copy(from: u64, to: u64, bytes: u32) -> Vec<u32> {
    packet(0x50, &[&[0x6030_0000][..], &halves(from), &halves(to), &[bytes]].concat())
}

/// A write at the end of the pipe: 1 selects the value, and 3 the clock.
pub fn release(selection: u32, address: u64, value: u32) -> Vec<u32> {
    packet(0x49, &[&[0x528, selection << 29][..], &halves(address), &[value, 0, 0]].concat())
}

/// Waits until a word is 1.
pub fn poll(address: u64) -> Vec<u32> {
    packet(0x3c, &[&[0x13][..], &halves(address), &[1, !0, 4]].concat())
}

pub fn padded(packets: &[u32]) -> Vec<u32> {
    let mut words = packets.to_vec();
    words.resize(words.len().next_multiple_of(8).max(8), 0xffff_1000);
    words
}

impl Gpu {
    pub fn open() -> Self {
        let path = std::fs::read_dir("/dev/dri").unwrap().next().unwrap().unwrap().path();
        let node = File::options().read(true).write(true).open(path).unwrap();
        let none = Buffer { handle: 0, address: 0, host: std::ptr::null_mut() };
        let mut gpu = Self { node, context: 0, next_address: 0xffff_8001_0000_0000, code: none, data: none };
        gpu.context = gpu.new_context();
        gpu.code = gpu.buffer(VRAM, ALWAYS_VALID, READ | EXECUTE);
        gpu.data = gpu.buffer(VRAM, ALWAYS_VALID, READ | WRITE);

        const CLEAR_V1: &[u32] = &[0x7e02_0280];
        const WAIT: &[u32] = &[0xbf89_0000];
        const ADD_ONE: &[u32] = &[0x4a04_0481];
        const END: &[u32] = &[0xbfb0_0000];
        let gfx12 = gpu.query(0x02, 1)[0] as u32 == 12;
        let load: &[u32] = if gfx12 { &[0xee05_0000, 2, 1] } else { &[0xdc52_0000, 0x0200_0001] };
        let store: &[u32] = if gfx12 { &[0xee06_8002, 1 << 24, 1] } else { &[0xdc6a_0000, 0x0002_0201] };
        let (scalar_load, move_to_v2): (&[u32], &[u32]) = (&[0xf400_0100, 0xf800_0000], &[0x7e04_0204]);
        gpu.code.put(0, &[CLEAR_V1, load, WAIT, ADD_ONE, store, END].concat());
        gpu.code.put(64, &[CLEAR_V1, scalar_load, WAIT, move_to_v2, ADD_ONE, store, END].concat());
        gpu.code.put(128, &[0xbfa0_ffff]);
        gpu
    }

    pub fn node(&self) -> &File {
        &self.node
    }

    pub fn ioctl<const N: usize>(&self, number: u32, mut words: [u64; N]) -> Result<[u64; N], i32> {
        let request = 3 << 30 | (8 * N as u32) << 16 | u32::from(b'd') << 8 | number;
        // SAFETY: the request has the array's size, and the simulator checks the pointers in it.
        match unsafe { libc::ioctl(self.node.as_raw_fd(), request.into(), words.as_mut_ptr()) } {
            0 => Ok(words),
            _ => Err(std::io::Error::last_os_error().raw_os_error().unwrap()),
        }
    }

    pub fn query(&self, query: u32, parameter: u64) -> [u64; 64] {
        let mut answer = [0; 64];
        self.ioctl(INFO, [answer.as_mut_ptr() as u64, pair(512, query), parameter, 0]).unwrap();
        answer
    }

    pub fn new_context(&self) -> u32 {
        self.ioctl(CTX, [1, 0]).unwrap()[0] as u32
    }

    pub fn create(&self, size: u64, domain: u64, flags: u64) -> Result<u32, i32> {
        self.ioctl(GEM_CREATE, [size, 4096, domain, flags]).map(|answer| answer[0] as u32)
    }

    pub fn map(&self, operation: u32, handle: u32, flags: u32, address: u64, size: u64) -> Result<(), i32> {
        self.ioctl(GEM_VA, [handle.into(), pair(operation, flags), address, 0, size]).map(drop)
    }

    pub fn mmap(&self, offset: u64, length: usize) -> Option<*mut u32> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: a new mapping.
        let host = unsafe {
            libc::mmap(std::ptr::null_mut(), length, access, libc::MAP_SHARED, self.node.as_raw_fd(), offset as i64)
        };
        (host != libc::MAP_FAILED).then_some(host.cast())
    }

    /// One page, with nothing mapped after it.
    pub fn buffer(&mut self, domain: u64, flags: u64, access: u32) -> Buffer {
        let handle = self.create(4096, domain, flags).unwrap();
        self.next_address += 1 << 16;
        self.map(1, handle, access, self.next_address, 4096).unwrap();
        let host = self.mmap(self.ioctl(GEM_MMAP, [handle.into()]).unwrap()[0], 4096).unwrap();
        Buffer { handle, address: self.next_address, host }
    }

    pub fn ib(&mut self, words: &[u32]) -> (Buffer, Chunk) {
        let buffer = self.buffer(GTT, ALWAYS_VALID, READ | EXECUTE);
        buffer.put(0, words);
        let [low, high] = halves(buffer.address);
        (buffer, (1, vec![0, 0, low, high, 4 * words.len() as u32, 1, 0, 0]))
    }

    pub fn submit_chunks(&self, chunks: &[Chunk]) -> Result<u64, i32> {
        let heads: Vec<_> =
            chunks.iter().map(|(kind, words)| [pair(*kind, words.len() as u32), words.as_ptr() as u64]).collect();
        let pointers: Vec<_> = heads.iter().map(|head| head.as_ptr()).collect();
        self.ioctl(CS, [self.context.into(), chunks.len() as u64, pointers.as_ptr() as u64]).map(|answer| answer[0])
    }

    pub fn submit(&mut self, packets: &[u32], more: &[Chunk]) -> Result<u64, i32> {
        let (_, ib) = self.ib(&padded(packets));
        self.submit_chunks(&[&[ib], more].concat())
    }

    pub fn finish(&self, job: u64) -> Result<(), i32> {
        self.ioctl(WAIT_CS, [job, u64::MAX, 1, pair(0, self.context)]).map(drop)
    }

    pub fn run(&mut self, packets: &[u32]) {
        let job = self.submit(packets, &[]).unwrap();
        self.finish(job).unwrap();
    }

    pub fn syncobj(&self) -> u32 {
        self.ioctl(SYNCOBJ_CREATE, [0]).unwrap()[0] as u32
    }

    pub fn wait_for(&self, syncobj: u32, point: u64, flags: u32, deadline: i64) -> Result<(), i32> {
        let words = [&raw const syncobj as u64, &raw const point as u64, deadline as u64, pair(1, flags), 0];
        self.ioctl(TIMELINE_WAIT, words).map(drop)
    }

    /// The registers of a dispatch of one thread, but for its code and arguments.
    pub fn registers(&self) -> Vec<Vec<u32>> {
        let masks = [0xb858, 0xb85c, 0xb864, 0xb868, 0xb8ac, 0xb8b0].map(|register| set(register, &[!0]));
        let others = [set(0xb81c, &[1, 1, 1]), set(0xb848, &[0, 4 << 1]), set(0xb8a0, &[0]), set(0xb854, &[0])];
        [&others[..], &masks].concat()
    }

    pub fn set_up(&self) -> Vec<u32> {
        [flush(ALL_CACHES), self.registers().concat()].concat()
    }

    pub fn launch_at(&self, kernel: Kernel, from: u64, to: u64) -> Vec<u32> {
        let code = (self.code.address >> 8) + kernel as u64;
        let program = set(0xb830, &[code as u32, (code >> 32) as u32 & 0xff]);
        [program, set(0xb900, &[halves(from), halves(to)].concat()), dispatch()].concat()
    }

    /// The address of a word of the data.
    pub fn at(&self, index: u64) -> u64 {
        self.data.address + 4 * index
    }

    /// `data[to] = data[from] + 1`.
    pub fn launch(&self, from: u64, to: u64) -> Vec<u32> {
        self.launch_at(Kernel::Vector, self.at(from), self.at(to))
    }
}
