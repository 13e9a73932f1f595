//! Images and samplers, compared with a model of the specification on the host.

mod arguments;
mod errors;
mod formats;
mod image;
mod sampling;
mod sharing;
mod texel;
mod transfers;
