//! Computes the other work-items' global ids from the first one's. LLVM then sees that one work-item's `id + 1` is the
//! next one's `id`, and that a stencil's neighbours compute the same.

use trefoil_llvm::{Builder, Opcode, Value};

use super::variance::Variance;
use crate::shader::copy::Copy;

/// `id` is the first work-item's, and the others lie `step` apart. All are below `extent`.
pub fn relate(id: Value, step: u32, extent: u32, variance: &Variance, copies: &[Copy]) {
    for sum in id.users().into_iter().filter(|&user| adds_uniform(user, id, extent, variance)) {
        for (copy, item) in copies.iter().map(|copy| copy.value(sum)).zip(1..).filter(|&(copy, _)| copy != sum) {
            // A copy in a region of its own may run where the first does not.
            if copy.block() == sum.block() {
                let related = Builder::before(copy).add(sum, sum.ty().const_int(u64::from(step) * item));
                copy.replace_uses_with(related.set_no_wrap(true, true));
            }
        }
    }
}

/// Flags may hold for some work-items only, so the bits must be known to differ.
fn adds_uniform(user: Value, id: Value, extent: u32, variance: &Variance) -> bool {
    if !user.is_op(Opcode::Or) {
        return false;
    }
    let other = user.operand(u32::from(user.operand(0) == id));
    let (module, bits) = (user.module(), extent.next_power_of_two() - 1);
    other != id && !variance.varying.contains(&other) && module.known_bits(other).0 as u32 & bits == bits
}
