//! When a launch translates pointers to shared virtual memory.

use trefoil_tests::*;

use crate::svm::APART;

#[test]
fn a_kernel_reaches_a_new_allocation_at_the_address_of_a_freed_one() {
    let source = "kernel void k(global uint *p, global const uint *wanted) { if (*wanted) p[get_global_id(0)] += 1; }";
    in_child(&[APART], || {
        let cl = Cl::new();
        let (kernel, wanted, freed) = (cl.kernel(source), cl.zeros::<u32>(1), Shared::<u32>::new(&cl, 0, 1 << 18));
        let address = freed.at(0);
        kernel.arg(1, &wanted).set_pointer(0, address);
        drop(freed);
        // The second launch leaves a plan behind.
        (0..2).for_each(|_| kernel.run(&[4]));
        wanted.write(0, &[1]);
        let words = Shared::<u32>::new(&cl, 0, 1 << 18);
        assert_eq!(words.at(0), address);
        words.mapped(|words| words.fill(6));
        kernel.set_pointer(0, words.at(0));
        kernel.run(&[4]);
        words.mapped(|words| assert_eq!(words[..5], [7, 7, 7, 7, 6]));
    });
}
