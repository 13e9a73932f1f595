//! A kernel's first launch is compiled on a thread of its own while the application goes on. So its next builds and its
//! other new kernels use other cores, and nothing is compiled on a guess.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Condvar, Mutex};

use super::{Grid, Planner};
use crate::kernel::{Args, Slot, State};
use crate::queue::{Command, Queue};
use crate::{DeviceKernel, compiler, error, process};

/// Whether a kernel's code has had its first launch.
#[derive(Default)]
pub(crate) struct FirstLaunch {
    has_begun: AtomicBool,
    is_over: AtomicBool,
}

/// The first launches that are being compiled.
static UNDER_WAY: Mutex<usize> = Mutex::new(0);
static ONE_ENDED: Condvar = Condvar::new();

/// The right to compile a first launch.
struct Turn(Arc<FirstLaunch>);

impl FirstLaunch {
    #[inline]
    pub(super) fn is_over(&self) -> bool {
        self.is_over.load(Ordering::Relaxed)
    }

    /// Any later launch waits here for the first, so that each run of a program asks for the same variants.
    fn begin(self: &Arc<Self>) -> Option<Turn> {
        let mut count = UNDER_WAY.lock();
        if self.has_begun.swap(true, Ordering::Relaxed) {
            ONE_ENDED.wait_while(&mut count, |_| !self.is_over());
            return None;
        }
        ONE_ENDED.wait_while(&mut count, |count| !compiler::has_room_beside(*count));
        *count += 1;
        Some(Turn(self.clone()))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut count = UNDER_WAY.lock();
        *count -= 1;
        self.0.is_over.store(true, Ordering::Relaxed);
        ONE_ENDED.notify_all();
    }
}

/// `None` leaves the launch to the caller's thread.
#[cold]
pub(super) fn in_background(kernel: &DeviceKernel, args: &Args, queue: &Arc<Queue>, grid: &Grid) -> Option<Command> {
    if grid.size.contains(&0) {
        return None;
    }
    let turn = kernel.code.first_launch.begin()?;
    let memory = args.hold_memory().filter(|_| can_be_put_off(kernel, args, queue))?;
    let compiling = process::Compiling::begin()?;
    let (kernel, queue, grid) = (kernel.sibling(kernel.code.clone()), queue.clone(), *grid);
    let mut state = State { args: args.clone(), planner: Planner::default() };
    let thread = process::spawn("trefoil-launch", move || {
        let command = kernel.launch(&mut state, &queue, &grid, None);
        state.planner.retire(std::slice::from_ref(&kernel));
        drop((turn, compiling));
        // Releases may call the application, which the queue's thread knows how to do.
        (command, queue, (kernel, state, memory))
    });
    let thread = thread.ok()?;
    Some(Command::Late(Box::new(move || {
        let (command, queue, _held) =
            thread.join().map_err(|_| error!(OutOfResources, "internal error in a launch"))?;
        command.inspect_err(|error| queue.context().report(error))
    })))
}

/// What may be the application's own mistake is for the call to report, and queues on the device are those of its time.
fn can_be_put_off(kernel: &DeviceKernel, args: &Args, queue: &Queue) -> bool {
    let (device, info) = (queue.device(), kernel.info());
    args.first_unset().is_none()
        && args.locals_fit_easily(info, device)
        && !args.slots.iter().any(|slot| matches!(slot, Slot::Queue(_)))
        && queue.context().default_queue(device).is_none()
        && queue.takes_late_commands()
        && args.facts(info, device, &mut Vec::new()).is_ok()
}
