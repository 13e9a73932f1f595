//! Builds machine code, and runs it in an address space that is the test's own.

use rdna::{Access, Dispatch, Executor, Fault, Generation, Memory};
use std::ops::Range;
use std::process::Command;

#[derive(Clone, Copy, Debug)]
pub struct Chip {
    pub generation: Generation,
    pub lanes: u32,
}

pub const CHIPS: [Chip; 4] = [
    Chip { generation: Generation::Gfx11, lanes: 32 },
    Chip { generation: Generation::Gfx11, lanes: 64 },
    Chip { generation: Generation::Gfx12, lanes: 32 },
    Chip { generation: Generation::Gfx12, lanes: 64 },
];

pub fn run_tool(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

impl Chip {
    /// The text section of `source`, whose language is named as for clang's `-x`.
    pub fn build(self, language: &str, source: &str, options: &[&str]) -> Vec<u8> {
        let folder = tempfile::tempdir().unwrap();
        let [input, object] = ["source", "object"].map(|name| folder.path().join(name));
        std::fs::write(&input, source).unwrap();
        // For gfx1100 the compiler pads the user registers.
        let processor = if self.generation == Generation::Gfx11 { "-mcpu=gfx1101" } else { "-mcpu=gfx1201" };
        let mut clang = Command::new("clang-22");
        clang.args(["--target=amdgcn-amd-amdhsa", processor, "-nogpulib", "-c", "-x", language]).args(options);
        run_tool(clang.args((self.lanes == 64).then_some("-mwavefrontsize64")).arg(&input).arg("-o").arg(&object));
        run_tool(Command::new("llvm-objcopy-22").args(["-O", "binary", "-j", ".text"]).arg(&object));
        std::fs::read(object).unwrap()
    }

    /// One group of one wave, with every vector register, 4 KiB of LDS, 512 bytes of scratch a lane, and denormals.
    /// `s[0:1]` is `argument`, and on gfx11 the ids of the group follow.
    pub fn dispatch(self, code: &[u8], argument: u64) -> Dispatch {
        let mut user_data = [0; 16];
        user_data[..2].copy_from_slice(&[argument as u32, (argument >> 32) as u32]);
        Dispatch {
            entry: code.as_ptr() as u64,
            wave32: self.lanes == 32,
            rsrc1: (256 * self.lanes / 32 / 8 - 1) | (0xf0 << 12) | (1 << 21),
            rsrc2: 1 | (2 << 1) | (7 << 7) | (2 << 11) | (8 << 15),
            user_data,
            end_group: [1; 3],
            group_size: [self.lanes, 1, 1],
            scratch_bytes_per_wave: 512 * self.lanes,
            ..Dispatch::default()
        }
    }

    pub fn run(self, dispatch: &Dispatch, mapped: &[Range<u64>]) -> Result<(), Fault> {
        Executor::new(self.generation).run(dispatch, &mut Mapped { ranges: mapped, polls: 0 })
    }
}

pub fn readable<T>(values: &[T]) -> Range<u64> {
    values.as_ptr() as u64..values.as_ptr_range().end as u64
}

pub fn writable<T>(values: &mut [T]) -> Range<u64> {
    let Range { start, end } = values.as_mut_ptr_range();
    start as u64..end as u64
}

pub struct Mapped<'a> {
    pub ranges: &'a [Range<u64>],
    pub polls: u32,
}

// SAFETY: addresses are the host's, within slices that outlive the dispatch. The tests write only to `writable` ones.
unsafe impl Memory for Mapped<'_> {
    fn access(&mut self, address: u64, length: usize, _: Access) -> Result<*mut u8, String> {
        let holds = |range: &Range<u64>| range.contains(&address) && length as u64 <= range.end - address;
        if self.ranges.iter().any(holds) { Ok(address as *mut u8) } else { Err(format!("{address:#x} is not mapped")) }
    }

    fn cancelled(&mut self) -> bool {
        self.polls += 1;
        self.polls > 10_000
    }
}
