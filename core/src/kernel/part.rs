//! The compiler reads all of a module's symbols for each variant, so a program with many kernels is cut into parts.

use std::sync::Arc;

use parking_lot::Mutex;
use trefoil_protocol::{Bitcode, Module, PartReply, PartRequest, Request};

use crate::trace::Span;
use crate::{compiler, debug};

/// Up to this many kernels, reading the symbols is a small share of a variant's time.
const MOST_KERNELS_UNCUT: usize = 100;
/// Cutting a part out costs about as much as this many readings of the whole.
const READINGS_BEFORE_CUT: u32 = 2;

/// The bitcode that some neighbouring kernels of a program are compiled from.
pub(crate) struct Part {
    pub whole: Bitcode,
    pub whole_hash: blake3::Hash,
    source: Mutex<Source>,
}

enum Source {
    Uncut { kernels: Vec<String>, readings: u32 },
    Ready(Bitcode),
}

impl Part {
    /// One for each kernel of the module and then each block.
    pub fn all(module: &Module, whole_hash: blake3::Hash) -> Vec<Arc<Self>> {
        let names: Vec<_> = module.kernels.iter().chain(&module.blocks).map(|info| info.name.clone()).collect();
        let part = |source| Arc::new(Self { whole: module.bitcode.clone(), whole_hash, source: Mutex::new(source) });
        if names.len() <= MOST_KERNELS_UNCUT {
            return vec![part(Source::Ready(module.bitcode.clone())); names.len()];
        }
        // This length balances the readings of the whole against those of the part.
        let neighbours = names.chunks(2 * names.len().isqrt());
        neighbours.flat_map(|it| vec![part(Source::Uncut { kernels: it.to_vec(), readings: 0 }); it.len()]).collect()
    }

    pub fn bitcode(&self) -> Bitcode {
        let mut source = self.source.lock();
        match &mut *source {
            Source::Ready(bitcode) => bitcode.clone(),
            Source::Uncut { readings, .. } if *readings < READINGS_BEFORE_CUT => {
                *readings += 1;
                self.whole.clone()
            }
            Source::Uncut { kernels, .. } => {
                let cut = self.cut(kernels.clone());
                match &cut {
                    Ok(bitcode) => debug!(BUILD, "part is cut: {} of {} bytes", bitcode.len(), self.whole.len()),
                    Err(why) => debug!(BUILD, "{why}"),
                }
                let bitcode = cut.unwrap_or_else(|_| self.whole.clone());
                *source = Source::Ready(bitcode.clone());
                bitcode
            }
        }
    }

    fn cut(&self, kernels: Vec<String>) -> Result<Bitcode, String> {
        let _span = Span::begin("build", "cut program");
        let reply: PartReply = compiler::ask(&Request::Part(PartRequest { bitcode: self.whole.clone(), kernels }))?;
        reply.map_err(|why| why.to_string())
    }
}
