//! Contexts with several devices.

use trefoil_tests::*;

use crate::graphs::Graph;
use crate::svm;

#[test]
fn graphs_over_several_devices_match_the_model() {
    with_all_devices(|cl, devices| Graph::new(cl, devices, 4).check(2, 100));
}

#[test]
fn several_devices_follow_the_same_pointers() {
    for variables in [&[][..], &[svm::APART]] {
        with_all_devices_under(variables, |cl, devices| {
            let queues: Vec<_> = devices.iter().map(|device| cl.with_queue_on(*device, 0)).collect();
            let is_common = |flags: &u64| queues.iter().all(|queue| svm::grains(queue).contains(flags));
            // Fine-grained memory reaches a second device by import, which takes an optional extension.
            let imports = !std::env::var("TREFOIL_VULKAN_MASK").is_ok_and(|it| it.split(',').any(|name| name == "all"));
            for flags in svm::grains(cl).into_iter().filter(is_common).filter(|flags| *flags == 0 || imports) {
                for declared in [true, false] {
                    svm::check_linked_list(&queues, flags, declared);
                }
            }
        });
    }
}
