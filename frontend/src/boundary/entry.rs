//! Makes the C function around an entry point.

use std::any::Any;
use std::cell::Cell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::Arc;

use opencl_sys::{CL_SUCCESS, cl_int};
use trefoil_core::trace::{self, Span};
use trefoil_core::{Context, Error, Result, debug, error, process};

use super::{Kind, Ref};

/// A type that an entry point can take.
pub trait FromC: Sized {
    /// The C argument, or a tuple of several.
    type C: Copy;

    /// # Safety
    ///
    /// The argument must be what the specification asks for, and the result must not outlive the call.
    unsafe fn from_c(argument: Self::C) -> Result<Self>;

    /// The context to tell when the call fails.
    ///
    /// # Safety
    ///
    /// As for [`Self::from_c`].
    unsafe fn context(_argument: Self::C) -> Option<Arc<Context>> {
        None
    }
}

/// What an entry point can give.
pub trait Outcome {
    /// The C function's pointer, and the error that comes with it.
    fn into_c(self) -> (*mut c_void, Result<()>);
}

impl Outcome for () {
    fn into_c(self) -> (*mut c_void, Result<()>) {
        (ptr::null_mut(), Ok(()))
    }
}

impl Outcome for *mut c_void {
    fn into_c(self) -> (*mut c_void, Result<()>) {
        (self, Ok(()))
    }
}

impl<T: Kind> Outcome for Ref<T> {
    fn into_c(self) -> (*mut c_void, Result<()>) {
        (self.handle(), Ok(()))
    }
}

/// A failed link still gives a program, which holds the log.
impl<T: Kind> Outcome for (Ref<T>, Result<()>) {
    fn into_c(self) -> (*mut c_void, Result<()>) {
        (self.0.handle(), self.1)
    }
}

/// Runs an entry point, lets no panic out, and reports its error.
#[inline(always)]
pub fn run<T: Outcome>(
    name: &'static str,
    call: impl FnOnce() -> Result<T>,
    context: impl FnOnce() -> Option<Arc<Context>>,
) -> (*mut c_void, cl_int) {
    if process::is_forked_child() && !describes_platform(name) {
        return (ptr::null_mut(), refuse_in_forked_child(name));
    }
    let span = trace::is_on().then(|| begin_trace(name));
    let (pointer, result) = match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(outcome)) => outcome.into_c(),
        Ok(Err(error)) => (ptr::null_mut(), Err(error)),
        Err(panic) => (ptr::null_mut(), Err(internal_error(panic))),
    };
    if let Some(span) = span {
        end_trace(span, &result);
    }
    (pointer, result.map_or_else(|error| report(name, &error, context()), |()| CL_SUCCESS))
}

thread_local!(static TRACED_CALL: Cell<&str> = const { Cell::new("") });

/// The latest entry point of this thread, while a trace is written.
pub fn traced_call() -> &'static str {
    TRACED_CALL.get()
}

/// Boxed, so that calls without a trace carry one pointer.
#[cold]
fn begin_trace(name: &'static str) -> Box<Span> {
    TRACED_CALL.set(name);
    Box::new(Span::begin("api", name).expect("a trace is written"))
}

#[cold]
fn end_trace(mut span: Box<Span>, result: &Result<()>) {
    span.error = result.as_ref().err().map(Error::to_string);
    drop(span);
    trace::collect_commands();
}

#[cold]
fn report(name: &str, error: &Error, context: Option<Arc<Context>>) -> cl_int {
    debug!(API, "{name}: {error}");
    if let Some(context) = context {
        context.notify(&format!("{name}: {error}"));
    }
    error.code() as cl_int
}

#[cold]
fn internal_error(panic: Box<dyn Any + Send>) -> Error {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    error!(OutOfResources, "a fault in the driver: {}", message.unwrap_or("it panicked"))
}

#[cold]
fn describes_platform(name: &str) -> bool {
    ["clGetPlatform", "clGetDevice", "clGetExtension"].iter().any(|prefix| name.starts_with(prefix))
}

/// The driver's threads do not exist in a child, and its locks may be held for ever. Releases succeed and do nothing,
/// since a child's exit runs the parent's destructors.
#[cold]
fn refuse_in_forked_child(name: &str) -> cl_int {
    if name.starts_with("clRelease") {
        return CL_SUCCESS;
    }
    report(name, &error!(OutOfResources, "this process was forked after its parent began to use OpenCL"), None)
}

/// Turns a function into the C function of the same name.
///
/// Each parameter is made from its C argument by [`FromC`], in order, so a bad handle is the first error. `Reply`,
/// `Events`, `Destination`, `SyncPoints`, `List` and `Listing` stand for several C parameters.
///
/// The result's type picks the C function's form:
/// `Result<()>` returns the code, `Result<T>` returns a pointer and gets `errcode_ret` added, and
/// `Result<T, Error>` has no way to tell a code, and returns `T` or its default.
macro_rules! entry_point {
    ($(#[$attribute:meta])* fn $name:ident($($parameters:tt)*) -> Result<$($rest:tt)*) => {
        entry_point!(@next [$($parameters)*,] [] [] { $(#[$attribute])* $name Result<$($rest)* });
    };

    (@next [$name:ident: Reply, $($more:tt)*] [$($c:tt)*] [$($rust:tt)*] $function:tt) => {
        entry_point!(@next [$($more)*] [$($c)* room: usize, answer: *mut c_void, size: *mut usize,]
            [$($rust)* ($name, Reply, (room, answer, size))] $function);
    };
    (@next [$name:ident: Events, $($more:tt)*] [$($c:tt)*] [$($rust:tt)*] $function:tt) => {
        entry_point!(@next [$($more)*] [$($c)* count: cl_uint, list: *const cl_event, event: *mut cl_event,]
            [$($rust)* ($name, Events, (count, list, event))] $function);
    };
    (@next [$name:ident: Destination, $($more:tt)*] [$($c:tt)*] [$($rust:tt)*] $function:tt) => {
        entry_point!(@next [$($more)*] [$($c)* buffer: Handle, queue: Handle, properties: *const cl_properties,]
            [$($rust)* ($name, Destination, (buffer, queue, properties))] $function);
    };
    (@next [$name:ident: SyncPoints, $($more:tt)*] [$($c:tt)*] [$($rust:tt)*] $function:tt) => {
        entry_point!(@next [$($more)*] [$($c)* count: cl_uint, list: *const u32, own: *mut u32, mutable: *mut Handle,]
            [$($rust)* ($name, SyncPoints, (count, list, own, mutable))] $function);
    };
    (@next [$name:ident: List<$kind:ty>, $($more:tt)*] [$($c:tt)*] [$($rust:tt)*] $function:tt) => {
        entry_point!(@next [$($more)*] [$($c)* count: cl_uint, list: *const Handle,]
            [$($rust)* ($name, List<$kind>, (count, list))] $function);
    };
    (@next [$name:ident: Listing<$entry:ty>, $($more:tt)*] [$($c:tt)*] [$($rust:tt)*] $function:tt) => {
        entry_point!(@next [$($more)*] [$($c)* room: cl_uint, entries: *mut $entry, count: *mut cl_uint,]
            [$($rust)* ($name, Listing<$entry>, (room, entries, count))] $function);
    };
    (@next [$name:ident: $type:ty, $($more:tt)*] [$($c:tt)*] [$($rust:tt)*] $function:tt) => {
        entry_point!(@next [$($more)*] [$($c)* argument: <$type as FromC>::C,]
            [$($rust)* ($name, $type, argument)] $function);
    };

    (@next [$(,)?] $c:tt $rust:tt { $(#[$attribute:meta])* $name:ident Result<()> $body:block }) => {
        entry_point!(@emit $c $rust $(#[$attribute])* $name () $body -> cl_int, |(_, code)| code);
    };
    (@next [$(,)?] $c:tt $rust:tt { $(#[$attribute:meta])* $name:ident Result<(), Error> $body:block }) => {
        entry_point!(@emit $c $rust $(#[$attribute])* $name () $body -> (), |_| ());
    };
    (@next [$(,)?] $c:tt $rust:tt { $(#[$attribute:meta])* $name:ident Result<$type:ty, Error> $body:block }) => {
        entry_point!(@emit $c $rust $(#[$attribute])* $name $type $body -> $type, |(pointer, _)| pointer);
    };
    (@next [$(,)?] [$($c:tt)*] $rust:tt { $(#[$attribute:meta])* $name:ident Result<$type:ty> $body:block }) => {
        entry_point!(@emit [$($c)* errcode_ret: *mut cl_int] $rust $(#[$attribute])* $name $type $body -> *mut c_void,
            |(pointer, code)| {
                Out::from(errcode_ret).set(code);
                pointer
            });
    };

    (@emit [$($c:tt)*] [$(($parameter:ident, $type:ty, $argument:expr))*]
        $(#[$attribute:meta])* $name:ident $outcome:ty $body:block -> $returned:ty, |$ran:pat_param| $finish:expr) => {
        $(#[$attribute])*
        #[allow(non_snake_case, clippy::too_many_arguments)]
        pub unsafe extern "C" fn $name($($c)*) -> $returned {
            #[inline(always)]
            fn body($($parameter: $type),*) -> Result<$outcome> $body

            let $ran = run(
                stringify!($name),
                // SAFETY: the application passes what the specification asks for, and the values end with the call.
                || body($(unsafe { <$type as FromC>::from_c($argument) }?),*),
                // SAFETY: as above.
                || None$(.or_else(|| unsafe { <$type as FromC>::context($argument) }))*,
            );
            $finish
        }
    };
}

pub(crate) use entry_point;
