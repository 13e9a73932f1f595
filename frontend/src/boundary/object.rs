//! Objects that the application knows by a handle.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use opencl_sys::cl_uint;
use smallvec::SmallVec;
use trefoil_core::{Code, Context, Error, Result, ensure};

use super::cells::{AnyObject, Cell};
use super::{FromC, In};

pub type Handle = *mut c_void;

/// A reference of the driver's own. It keeps the handle valid, and does not show in the reference count.
pub type Ref<T> = Arc<Object<T>>;

pub trait Kind: Send + Sync + 'static {
    const NAME: &str;
    /// The error for a bad handle. It also marks the cells of this kind, so no two kinds may share it.
    const INVALID: Code;

    /// Where errors of calls on this object are reported.
    fn context(&self) -> Option<&Arc<Context>>;
}

pub struct Object<T> {
    cell: &'static Cell,
    value: T,
}

impl<T: Kind> Object<T> {
    /// The application holds one reference from the start.
    pub fn new(value: T) -> Ref<T> {
        Cell::occupy(T::INVALID as i16, |cell| Self { cell, value })
    }

    /// The application holds no reference: the handle lives as long as the object that keeps this one.
    pub fn new_part(value: T) -> Ref<T> {
        let object = Self::new(value);
        object.cell.release();
        object
    }

    /// Takes no lock and writes nothing. The application keeps an object alive during a call that it passes it to.
    #[inline]
    pub fn resolve<'call>(handle: Handle) -> Result<&'call Self> {
        let object = Self::cell_of(handle)?.object();
        // SAFETY: a cell has this kind only while it holds an `Object<T>`.
        Ok(unsafe { &*object.cast() })
    }

    #[inline]
    fn cell_of(handle: Handle) -> Result<&'static Cell> {
        let cell = Cell::find(handle).filter(|cell| cell.holds(T::INVALID as i16));
        cell.ok_or_else(|| invalid(handle, T::NAME, T::INVALID))
    }

    pub fn handle(&self) -> Handle {
        self.cell.handle()
    }

    pub fn share(&self) -> Ref<T> {
        let object = self.cell.object().cast::<Self>();
        // SAFETY: the cell points to `self` in its `Arc`, which is alive since we have a reference.
        unsafe {
            Arc::increment_strong_count(object);
            Arc::from_raw(object)
        }
    }

    /// The application's references.
    pub fn references(&self) -> cl_uint {
        self.cell.references()
    }

    pub fn retain(&self) -> Result<()> {
        self.cell.retain(|| self.share());
        Ok(())
    }
}

#[cold]
fn invalid(handle: Handle, wanted: &str, code: Code) -> Error {
    match Cell::find(handle).map(Cell::held) {
        _ if handle.is_null() => Error::new(code, format_args!("the {wanted} is NULL")),
        None => Error::new(code, format_args!("{handle:p} is not a {wanted} of this platform")),
        Some(None) => Error::new(code, format_args!("the {wanted} {handle:p} has been released")),
        Some(Some(other)) => Error::new(code, format_args!("{handle:p} is a {}, not a {wanted}", other.kind_name())),
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Drop for Object<T> {
    fn drop(&mut self) {
        self.cell.vacate();
    }
}

impl<T: Kind> AnyObject for Object<T> {
    fn kind_name(&self) -> &'static str {
        T::NAME
    }

    fn context(&self) -> Option<Arc<Context>> {
        self.value.context().cloned()
    }
}

fn context_of(handle: Handle) -> Option<Arc<Context>> {
    Cell::find(handle)?.held()?.context()
}

impl<T: Kind> FromC for &Object<T> {
    type C = Handle;

    #[inline]
    unsafe fn from_c(handle: Handle) -> Result<Self> {
        Object::resolve(handle)
    }

    unsafe fn context(handle: Handle) -> Option<Arc<Context>> {
        context_of(handle)
    }
}

impl<T: Kind> FromC for Option<&Object<T>> {
    type C = Handle;

    unsafe fn from_c(handle: Handle) -> Result<Self> {
        (!handle.is_null()).then(|| Object::resolve(handle)).transpose()
    }
}

/// The parameter of a release. It is no reference, since the call may destroy the object.
pub struct Releasing<T>(&'static Cell, PhantomData<T>);

impl<T: Kind> Releasing<T> {
    pub fn share(&self) -> Result<Ref<T>> {
        Object::resolve(self.0.handle()).map(Object::share)
    }

    pub fn release(self) -> Result<()> {
        if self.0.release() { Ok(()) } else { Err(invalid(self.0.handle(), T::NAME, T::INVALID)) }
    }
}

impl<T: Kind> FromC for Releasing<T> {
    type C = Handle;

    unsafe fn from_c(handle: Handle) -> Result<Self> {
        Object::<T>::cell_of(handle).map(|cell| Self(cell, PhantomData))
    }
}

/// Two parameters: a count, and an array of so many handles.
pub struct List<T> {
    count: cl_uint,
    handles: *const Handle,
    kind: PhantomData<T>,
}

impl<T: Kind> List<T> {
    pub const EMPTY: Self = Self { count: 0, handles: std::ptr::null(), kind: PhantomData };

    /// The objects of a list that may be empty.
    #[inline]
    pub fn optional<'call>(&self) -> Result<impl ExactSizeIterator<Item = Result<&'call Object<T>>>> {
        // SAFETY: the array has `count` handles.
        Ok(unsafe { In::from(self.handles).list(self.count, T::NAME) }?.map(Object::resolve))
    }

    /// The objects of a list that must hold some.
    pub fn required<'call>(&self) -> Result<SmallVec<[&'call Object<T>; 8]>> {
        ensure!(self.count > 0, InvalidValue, "the list of {} is empty", T::NAME);
        self.optional()?.collect()
    }
}

impl<T: Kind> FromC for List<T> {
    type C = (cl_uint, *const Handle);

    #[inline]
    unsafe fn from_c((count, handles): Self::C) -> Result<Self> {
        Ok(Self { count, handles, kind: PhantomData })
    }

    unsafe fn context((count, handles): Self::C) -> Option<Arc<Context>> {
        // SAFETY: the array has `count` handles.
        (count > 0 && !handles.is_null()).then(|| unsafe { handles.read_unaligned() }).and_then(context_of)
    }
}
