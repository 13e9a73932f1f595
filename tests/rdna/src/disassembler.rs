//! LLVM's disassembler. The library is opened on first use and privately, since the process may hold another LLVM.

use crate::{Generation, Result};
use libloading::os::unix::{Library, RTLD_LAZY, RTLD_LOCAL};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null;
use std::sync::LazyLock;

const LIBRARY: &str = "libLLVM.so.22.1";
/// Makes the library prefer its own symbols to those of an LLVM that the application has loaded.
const RTLD_DEEPBIND: c_int = 8;

type Opaque = *const c_void;
type Text = *const c_char;

struct Llvm {
    create: unsafe extern "C" fn(Text, Text, Text, Opaque, c_int, Opaque, Opaque) -> Opaque,
    disassemble: unsafe extern "C" fn(Opaque, *const u8, u64, u64, *mut c_char, usize) -> usize,
    dispose: unsafe extern "C" fn(Opaque),
    _library: Library,
}

static LLVM: LazyLock<Result<Llvm>> = LazyLock::new(|| open().map_err(|error| format!("no disassembler: {error}")));

fn open() -> Result<Llvm, libloading::Error> {
    // SAFETY: the types are those of llvm-c/Target.h and llvm-c/Disassembler.h, and the library is never closed.
    unsafe {
        let library = Library::open(Some(LIBRARY), RTLD_LAZY | RTLD_LOCAL | RTLD_DEEPBIND)?;
        for part in ["TargetInfo", "TargetMC", "Disassembler"] {
            library.get::<unsafe extern "C" fn()>(format!("LLVMInitializeAMDGPU{part}").as_bytes())?();
        }
        Ok(Llvm {
            create: *library.get(b"LLVMCreateDisasmCPUFeatures")?,
            disassemble: *library.get(b"LLVMDisasmInstruction")?,
            dispose: *library.get(b"LLVMDisasmDispose")?,
            _library: library,
        })
    }
}

pub struct Disassembler {
    llvm: &'static Llvm,
    context: Opaque,
}

// SAFETY: a context belongs to no thread, and is used only through `&mut self`.
unsafe impl Send for Disassembler {}

impl Disassembler {
    pub fn new(generation: Generation, wave32: bool) -> Result<Self> {
        let llvm = LLVM.as_ref()?;
        let chip = match generation {
            Generation::Gfx11 => c"gfx1100",
            Generation::Gfx12 => c"gfx1200",
        };
        let features = if wave32 { c"+real-true16,+wavefrontsize32" } else { c"+real-true16,+wavefrontsize64" };
        let triple = c"amdgcn-amd-amdhsa";
        // SAFETY: the strings are terminated, and the callbacks are optional.
        let context =
            unsafe { (llvm.create)(triple.as_ptr(), chip.as_ptr(), features.as_ptr(), null(), 0, null(), null()) };
        if context.is_null() {
            return Err(format!("{LIBRARY} has no disassembler for {chip:?}"));
        }
        Ok(Self { llvm, context })
    }

    /// The text and the size of the instruction that `bytes` start with.
    pub fn instruction(&mut self, bytes: &[u8]) -> Option<(String, usize)> {
        let mut text = [0u8; 256];
        // SAFETY: the context is live, and both buffers have the stated sizes.
        let size = unsafe {
            let output = text.as_mut_ptr().cast();
            (self.llvm.disassemble)(self.context, bytes.as_ptr(), bytes.len() as u64, 0, output, text.len())
        };
        let text = CStr::from_bytes_until_nul(&text).ok()?.to_str().ok()?;
        (size != 0).then(|| (text.trim().into(), size))
    }
}

impl Drop for Disassembler {
    fn drop(&mut self) {
        // SAFETY: the context is live, and not used again.
        unsafe { (self.llvm.dispose)(self.context) }
    }
}
