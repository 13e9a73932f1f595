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
    // Devices share memory by importing it, which takes an optional extension.
    if std::env::var("TREFOIL_VULKAN_MASK").is_ok_and(|mask| mask.split(',').any(|name| name == "all")) {
        return;
    }
    with_all_devices(|cl, devices| {
        let queues: Vec<_> = devices.iter().map(|device| cl.with_queue_on(*device, 0)).collect();
        if queues.iter().all(|queue| svm::grains(queue).len() > 1) {
            svm::check_linked_list(&queues, 0);
        }
    });
}
