//! The C boundary: handles, the types of entry points' parameters, and the macro that makes the C functions.

mod cells;
mod entry;
mod object;
mod params;
mod reply;

pub(crate) use entry::entry_point;
pub use entry::{FromC, run, traced_call};
pub use object::{Handle, Kind, List, Object, Ref, Releasing};
pub use params::{In, Listing, Out, Properties, Triple, UserData};
pub use reply::Reply;
