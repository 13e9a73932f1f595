//! Checks the result with spirv-val, since a driver may do anything with an invalid module.

use spirv_tools::TargetEnv;
use spirv_tools::val::{self, Validator, ValidatorOptions};
use trefoil_protocol::CompileError;

use crate::Result;

/// spirv-val's time grows faster than the module, so a release build runs it only where that cannot be noticed.
const MAX_RELEASE_WORDS: usize = 512;

pub fn run(words: &[u32]) -> Result<()> {
    if !cfg!(debug_assertions) && words.len() > MAX_RELEASE_WORDS {
        return Ok(());
    }
    let options = ValidatorOptions { scalar_block_layout: true, ..ValidatorOptions::default() };
    val::create(Some(TargetEnv::Vulkan_1_2))
        .validate(words, Some(options))
        .map_err(|error| CompileError::Internal(format!("the generated SPIR-V is invalid: {error}")))
}
