//! The types of entry points' parameters, other than handles. Each is made only from a C argument, and is used only
//! during that call, in the way that the specification gives that argument.

use std::ffi::{CStr, c_char, c_void};
use std::fmt::{Display, LowerHex};
use std::slice;

use opencl_sys::{CL_FALSE, cl_bool, cl_uint};
use trefoil_core::{Code, Error, Result, ensure, error};

use super::{FromC, Handle};

/// Declares how a type is made from its C argument, where that cannot fail.
macro_rules! from_c {
    ($(impl$(<$($generic:ident),*>)? for $type:ty: |$argument:ident: $c:ty| $value:expr;)*) => {$(
        impl$(<$($generic),*>)? FromC for $type {
            type C = $c;

            #[inline]
            unsafe fn from_c($argument: $c) -> Result<Self> {
                Ok($value)
            }
        }
    )*};
}

from_c! {
    impl for i32: |value: i32| value;
    impl for u32: |value: u32| value;
    impl for u64: |value: u64| value;
    impl for usize: |value: usize| value;
    impl for bool: |value: cl_bool| value != CL_FALSE;
    impl<T> for *const T: |pointer: *const T| pointer;
    impl<T> for *mut T: |pointer: *mut T| pointer;
    impl<T> for In<T>: |pointer: *const T| In(pointer);
    impl<T> for Out<T>: |pointer: *mut T| Out(pointer);
    impl<T> for Properties<T>: |pointer: *const T| Properties(pointer);
    impl<T> for Listing<T>: |c: (cl_uint, *mut T, *mut cl_uint)| Listing { room: c.0, entries: c.1, count: Out(c.2) };
    impl for Triple: |pointer: *const usize| Triple(In(pointer.cast()).get());
    impl for UserData: |pointer: *mut c_void| UserData(pointer);
    impl<A, B> for Option<unsafe extern "C" fn(A, B)>: |callback: Self| callback;
    impl<A, B, D> for Option<unsafe extern "C" fn(A, B, D)>: |callback: Self| callback;
    impl<A, B, D, E> for Option<unsafe extern "C" fn(A, B, D, E)>: |callback: Self| callback;
    impl<A> for Option<unsafe extern "C" fn(A)>: |callback: Self| callback;
}

impl FromC for Option<&CStr> {
    type C = *const c_char;

    unsafe fn from_c(text: *const c_char) -> Result<Self> {
        // SAFETY: a text argument is NULL or a C string.
        Ok((!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }))
    }
}

/// A pointer to input, which may be NULL or unaligned.
pub struct In<T>(*const T);

impl<T> Clone for In<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for In<T> {}

impl<T: Copy> In<T> {
    pub fn get(self) -> Option<T> {
        // SAFETY: the argument is NULL or points to at least one `T`.
        unsafe { self.at(0) }
    }

    pub fn require(self, name: &str) -> Result<T> {
        self.get().ok_or_else(|| error!(InvalidValue, "{name} is NULL"))
    }

    /// # Safety
    ///
    /// The specification must make this an array of more than `index` elements.
    pub unsafe fn at(self, index: usize) -> Option<T> {
        // SAFETY: the caller's promise.
        (!self.0.is_null()).then(|| unsafe { self.0.add(index).read_unaligned() })
    }

    /// The entries of an array that is NULL just if it is empty.
    ///
    /// # Safety
    ///
    /// The specification must give this array `count` entries.
    #[inline]
    pub unsafe fn list(self, count: cl_uint, name: impl Display) -> Result<impl ExactSizeIterator<Item = T>> {
        let array = self.0;
        ensure!(
            (count == 0) == array.is_null(),
            InvalidValue,
            "the list of {name} is at {array:p} and has {count} entries: both or neither must be 0"
        );
        // SAFETY: the caller's promise.
        Ok((0..count as usize).map(move |index| unsafe { array.add(index).read_unaligned() }))
    }
}

impl<T> In<T> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// # Safety
    ///
    /// The argument must point to a `U`, if it is not NULL.
    pub unsafe fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }

    /// # Safety
    ///
    /// The specification must give this argument a size of `size` bytes.
    pub unsafe fn bytes<'call>(self, size: usize, name: &str) -> Result<&'call [u8]> {
        ensure!(!self.0.is_null(), InvalidValue, "{name} is NULL");
        ensure!(isize::try_from(size).is_ok(), InvalidValue, "{name} cannot have {size} bytes");
        // SAFETY: the caller's promise.
        Ok(unsafe { slice::from_raw_parts(self.0.cast(), size) })
    }
}

impl<T> From<*const T> for In<T> {
    fn from(pointer: *const T) -> Self {
        Self(pointer)
    }
}

/// An origin or a region, or `None` for NULL.
#[derive(Clone, Copy)]
pub struct Triple(pub Option<[usize; 3]>);

impl Triple {
    pub fn require(self, name: impl Display) -> Result<[usize; 3]> {
        self.0.ok_or_else(|| error!(InvalidValue, "{name} is NULL"))
    }
}

/// A pointer to output, which may be NULL or unaligned.
#[derive(Clone, Copy)]
pub struct Out<T>(*mut T);

impl<T: Copy> Out<T> {
    pub const NULL: Self = Self(std::ptr::null_mut());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn require(self, name: &str) -> Result<Self> {
        ensure!(!self.0.is_null(), InvalidValue, "{name} is NULL");
        Ok(self)
    }

    /// Does nothing if the pointer is NULL.
    pub fn set(self, value: T) {
        // SAFETY: the argument is NULL or has room for at least one `T`.
        unsafe { self.set_all(&[value]) }
    }

    /// # Safety
    ///
    /// The argument must be NULL or have room for the values.
    pub unsafe fn set_all(self, values: &[T]) {
        if !self.0.is_null() {
            // SAFETY: the caller's promise. Bytes need no alignment.
            unsafe { self.0.cast::<u8>().copy_from_nonoverlapping(values.as_ptr().cast(), size_of_val(values)) }
        }
    }
}

impl<T> From<*mut T> for Out<T> {
    fn from(pointer: *mut T) -> Self {
        Self(pointer)
    }
}

/// Three parameters: room for so many entries, the array, and where to put how many there are.
pub struct Listing<T> {
    room: cl_uint,
    entries: *mut T,
    count: Out<cl_uint>,
}

impl<T: Copy> Listing<T> {
    /// How many entries the application can take, or `None` if it wants none.
    pub fn room(&self) -> Option<usize> {
        (!self.entries.is_null()).then_some(self.room as usize)
    }

    pub fn validate_wants_something(&self) -> Result<()> {
        ensure!(self.room().is_some() || !self.count.is_null(), InvalidValue, "both the list and its count are NULL");
        self.validate_room()
    }

    fn validate_room(&self) -> Result<()> {
        ensure!(self.room() != Some(0), InvalidValue, "the list is not NULL, but has room for 0 entries");
        Ok(())
    }

    pub fn set_count(&self, count: usize) {
        self.count.set(count as cl_uint);
    }

    /// Writes as many entries as fit, and the count of all.
    pub fn fill(&self, all: &[T]) -> Result<()> {
        self.validate_room()?;
        // SAFETY: the array is NULL or has this much room.
        unsafe { Out(self.entries).set_all(&all[..all.len().min(self.room as usize)]) };
        self.set_count(all.len());
        Ok(())
    }
}

/// Pairs of a name and a value, which end with the name 0.
pub struct Properties<T>(*const T);

impl<T: Copy + Default + PartialEq + LowerHex> Properties<T> {
    /// With the final 0, or empty if the pointer is NULL.
    pub fn as_slice(&self) -> &[T] {
        if self.0.is_null() {
            return &[];
        }
        // SAFETY: the array goes on until a name is 0.
        unsafe {
            let pairs = (0..).take_while(|pair| self.0.add(2 * pair).read() != T::default()).count();
            slice::from_raw_parts(self.0, 2 * pairs + 1)
        }
    }

    /// Fails with `code` if a name is repeated.
    pub fn pairs(&self, code: Code) -> Result<impl Iterator<Item = (T, T)>> {
        let pairs = self.as_slice().chunks_exact(2).map(|pair| (pair[0], pair[1]));
        for (index, (name, _)) in pairs.clone().enumerate() {
            if pairs.clone().take(index).any(|(earlier, _)| earlier == name) {
                return Err(Error::new(code, format_args!("property {name:#x} is given twice")));
            }
        }
        Ok(pairs)
    }
}

/// A pointer that is kept for later, such as the one that goes back to the application's callback.
#[derive(Clone, Copy)]
pub struct UserData(*mut c_void);

// SAFETY: we only hand it back, and callbacks may run on any thread.
unsafe impl Send for UserData {}
// SAFETY: as above.
unsafe impl Sync for UserData {}

impl UserData {
    pub fn pointer(self) -> *mut c_void {
        self.0
    }

    pub fn validate_has<F>(self, callback: &Option<F>) -> Result<()> {
        ensure!(
            callback.is_some() || self.0.is_null(),
            InvalidValue,
            "user_data is {:p}, but pfn_notify is NULL",
            self.0
        );
        Ok(())
    }

    /// Binds a callback of the commonest form, which gets an object's handle.
    pub fn bind(
        self,
        callback: Option<unsafe extern "C" fn(Handle, *mut c_void)>,
        handle: Handle,
    ) -> Result<Box<dyn FnOnce() + Send>> {
        let callback = callback.ok_or_else(|| error!(InvalidValue, "pfn_notify is NULL"))?;
        let handle = Self(handle);
        // SAFETY: the application gave this callback for these arguments.
        Ok(Box::new(move || unsafe { callback(handle.pointer(), self.pointer()) }))
    }
}
