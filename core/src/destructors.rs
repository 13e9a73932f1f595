//! The application's destructor callbacks.

use parking_lot::Mutex;

/// Runs its callbacks when dropped, the newest first. As an object's last field, it runs them after all else is freed.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl Destructors {
    pub fn push(&self, callback: Box<dyn FnOnce() + Send>) {
        self.0.lock().push(callback);
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).rev().for_each(crate::queue::callbacks::run_or_post);
    }
}
