//! Which devices are offered, and each kind of command on each of them.

use trefoil_tests::*;

use crate::{ADD, CHIPS, simulate};

#[test]
fn each_chip_is_a_gpu_without_images() {
    for chip in CHIPS {
        simulate(&[("CHIP", &chip)], || {
            let cl = Cl::new();
            assert!(cl.device_info(CL_DEVICE_NAME).text().ends_with(&format!("({chip})")));
            assert_eq!(cl.device_info(CL_DEVICE_TYPE).value::<cl_device_type>(), CL_DEVICE_TYPE_GPU);
            assert_eq!(cl.device_info(CL_DEVICE_HOST_UNIFIED_MEMORY).value::<u32>(), u32::from(chip == "gfx1103"));
            assert!(cl.has_extension("cl_khr_pci_bus_info") && !cl.has_images());
            let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNORM_INT8 };
            let image = create!(clCreateImage2D(cl.context(), 0, &format, 4, 4, 0, null_mut()));
            assert_eq!(image, Err(CL_INVALID_OPERATION));
        });
    }
}

#[test]
fn an_older_chip_is_refused_with_the_reason() {
    simulate(&[("CHIP", &"gfx1030")], || {
        assert_eq!(call!(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, null_mut(), &mut 0)), CL_DEVICE_NOT_FOUND);
        let command = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("trefoil");
        let output = std::process::Command::new(command).arg("devices").output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        assert!(text.contains("Not offered: /dev/dri/renderD") && text.contains("version 10.3.0"), "{text}");
    });
}

#[test]
fn local_and_private_memory_grow_from_launch_to_launch() {
    let source = "kernel void f(global uint *out, local uint *shared) {
        uint own[WORDS], id = get_local_id(0), size = get_local_size(0);
        for (uint i = 0; i < WORDS; i++) own[(i + out[id]) % WORDS] = i + id;
        shared[id * STRIDE] = own[id % WORDS];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = shared[(size - 1 - id) * STRIDE];
    }";
    for chip in CHIPS {
        simulate(&[("CHIP", &chip)], || {
            let cl = Cl::new();
            let launch = |(words, items, stride): (u32, usize, usize)| {
                let kernel = cl.kernel_with(source, &format!("-DWORDS={words} -DSTRIDE={stride}"));
                let out = cl.zeros::<u32>(items);
                kernel.args(&[&out, &Local(4 * items * stride)]).run_in_groups(&[items], &[items]);
                (out, (0..items as u32).rev().map(|id| id % words + id).collect::<Vec<_>>())
            };
            for (out, expected) in [(300, 33, 1), (400, 1024, 16), (5000, 64, 3), (300, 33, 1)].map(launch) {
                assert_eq!(out.read(), expected);
            }
        });
    }
}

/// The simulator knows which cache holds what, so this fails without any one of the flushes.
#[test]
fn kernels_copies_and_fills_see_each_others_writes() {
    for (chip, words) in CHIPS.into_iter().flat_map(|chip| [(chip, 100), (chip, 20_000), (chip, 70_000)]) {
        simulate(&[("CHIP", &chip)], || {
            let cl = Cl::new();
            let (add, a, b, other) =
                (cl.kernel(ADD), cl.zeros::<u32>(words), cl.zeros::<u32>(words), cl.zeros::<u32>(1));
            let copy = |from: &Buffer<u32>, to: &Buffer<u32>| {
                enqueue!(clEnqueueCopyBuffer(cl.queue(), from.raw(), to.raw(), 0, 0, 4 * words)).unwrap()
            };
            add.args(&[&other, &0]).launch(Range { global: &[1], ..Range::NONE }).wait();
            add.args(&[&a, &9]).run(&[words]);
            enqueue!(clEnqueueFillBuffer(cl.queue(), a.raw(), [5u32].as_ptr().cast(), 4, 0, 4 * words)).unwrap();
            add.args(&[&a, &10]).run(&[words]);
            (0..2).for_each(|_| add.args(&[&other, &1]).run(&[1]));
            copy(&a, &b);
            add.args(&[&b, &100]).run(&[words]);
            copy(&b, &a);
            assert_eq!((a.read(), other.read()), (vec![115; words], vec![2]));
        });
    }
}
