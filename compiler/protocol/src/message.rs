//! Requests, replies and their framing. The compiler keeps no state between requests that a reply depends on, so any
//! process can answer any request and a crashed one is simply replaced.

use std::ffi::OsString;
use std::io::{self, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::{Bitcode, Language, Module, Options, Shader, Specialization, Target};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Answered with a [`BuildReply`].
    Build(BuildRequest),
    /// Answered with a [`ShaderReply`].
    Shader(ShaderRequest),
    /// Answered with a [`PartReply`].
    Part(PartRequest),
}

/// `clBuildProgram`, `clCompileProgram` or `clLinkProgram`, for one device.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BuildRequest {
    pub input: BuildInput,
    pub output: crate::ModuleKind,
    pub options: Options,
    pub language: Language,
    pub target: Target,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum BuildInput {
    Source {
        text: ByteBuf,
        /// The embedded headers of `clCompileProgram`: include name and text.
        headers: Vec<(OsString, ByteBuf)>,
        /// The application's working directory, against which relative includes resolve.
        directory: OsString,
    },
    Spirv {
        bytes: ByteBuf,
        /// Each overridden specialisation constant's id and value.
        constants: Vec<(u32, ByteBuf)>,
    },
    /// Modules to link. With one, this describes the bitcode of a binary that another release saved.
    Modules(Vec<Bitcode>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BuildReply {
    /// `None` if the build failed; the log says why.
    pub module: Option<Module>,
    pub log: String,
    pub dependencies: Dependencies,
}

/// What a build depended on beside its request. A cached result holds only while all of this is unchanged.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Dependencies {
    /// Every path that the preprocessor tried, with the hash of its contents, or `None` if there was no such file.
    /// Paths that were looked up against the working directory stay relative.
    pub files: Vec<(OsString, Option<blake3::Hash>)>,
    /// The source expanded `__DATE__`, `__TIME__` or `__TIMESTAMP__`.
    pub reads_clock: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShaderRequest {
    /// An executable's bitcode.
    pub bitcode: Bitcode,
    pub kernel: String,
    pub specialization: Specialization,
    pub target: Target,
}

pub type ShaderReply = Result<Shader, CompileError>;

/// Asks for smaller bitcode that stands for an executable's in the [`ShaderRequest`]s of some kernels.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PartRequest {
    pub bitcode: Bitcode,
    pub kernels: Vec<String>,
}

pub type PartReply = Result<Bitcode, CompileError>;

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
pub enum CompileError {
    #[error("{0}")]
    Invalid(String),
    #[error("not supported: {0}")]
    Unsupported(String),
    #[error("past a limit: {0}")]
    Limit(String),
    #[error("internal compiler error: {0}")]
    Internal(String),
}

/// The largest message that either side sends or accepts.
pub const MAX_MESSAGE_BYTES: usize = 1 << 30;

/// Writes a message as a 32-bit little-endian length and postcard bytes.
pub fn send<T: Serialize>(stream: &mut impl Write, message: &T) -> io::Result<()> {
    let mut frame = postcard::to_extend(message, vec![0; 4]).map_err(io::Error::other)?;
    let length = checked_length(frame.len() - 4)?;
    frame[..4].copy_from_slice(&(length as u32).to_le_bytes());
    stream.write_all(&frame)
}

pub fn receive<T: DeserializeOwned>(stream: &mut impl Read) -> io::Result<T> {
    let mut header = [0; 4];
    stream.read_exact(&mut header)?;
    let mut bytes = vec![0; checked_length(u32::from_le_bytes(header) as usize)?];
    stream.read_exact(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}

fn checked_length(length: usize) -> io::Result<usize> {
    if length > MAX_MESSAGE_BYTES {
        return Err(io::Error::other(format!("a message of {length} bytes is past the limit of {MAX_MESSAGE_BYTES}")));
    }
    Ok(length)
}
