//! The size handshake of every query.

use std::ffi::c_void;

use opencl_sys::{cl_bool, cl_uint};
use trefoil_core::{Result, ensure, fail};

use super::{FromC, In, Out};

/// The last three parameters of a query: the room for the answer, where to put it, and where to put its size.
pub struct Reply {
    room: usize,
    answer: *mut c_void,
    size: Out<usize>,
}

impl FromC for Reply {
    type C = (usize, *mut c_void, *mut usize);

    unsafe fn from_c((room, answer, size): Self::C) -> Result<Self> {
        Ok(Self { room, answer, size: size.into() })
    }
}

impl Reply {
    pub fn value<T: Copy>(self, value: T) -> Result<()> {
        self.slice(&[value])
    }

    pub fn flag(self, value: bool) -> Result<()> {
        self.value(cl_bool::from(value))
    }

    pub fn text(self, text: impl AsRef<[u8]>) -> Result<()> {
        self.slice(&[text.as_ref(), b"\0"].concat())
    }

    pub fn slice<T: Copy>(self, values: &[T]) -> Result<()> {
        self.announce(size_of_val(values))?;
        // SAFETY: the answer is NULL or has room.
        unsafe { Out::from(self.answer.cast::<T>()).set_all(values) };
        Ok(())
    }

    /// For the query whose answer goes where `count` pointers of the application's say. `None` if it asks for the size.
    pub fn pointers(self, count: usize) -> Result<Option<Vec<Out<u8>>>> {
        self.announce(count * size_of::<*mut u8>())?;
        let pointers = In::from(self.answer.cast::<*mut u8>().cast_const());
        // SAFETY: the array is NULL or has `count` pointers.
        Ok((0..count).map(|index| unsafe { pointers.at(index) }.map(Out::from)).collect())
    }

    /// The bytes that the application has made room for.
    pub fn room(&self) -> usize {
        self.room
    }

    pub fn unknown(self, name: cl_uint) -> Result<()> {
        fail!(InvalidValue, "{name:#x} is not a query that this object answers")
    }

    fn announce(&self, bytes: usize) -> Result<()> {
        let room = self.room;
        ensure!(
            self.answer.is_null() || room >= bytes,
            InvalidValue,
            "the answer has {bytes} bytes; there is room for {room}"
        );
        self.size.set(bytes);
        Ok(())
    }
}
