//! Shared virtual memory, and buffers with device addresses.

use std::ffi::{OsStr, c_void};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::time::Duration;

use trefoil_tests::*;

use crate::{ADD, Commands, Random, assert_same, with_each_memory};

/// Makes kernels translate pointers, and gives coarse-grained memory another address on the device than on the host.
pub const APART: (&str, &dyn AsRef<OsStr>) = ("TREFOIL_SVM_APART", &"1");

/// The flags of each kind of memory that the device has.
pub fn grains(cl: &Cl) -> Vec<cl_svm_mem_flags> {
    let offered: u64 = cl.device_info(CL_DEVICE_SVM_CAPABILITIES).value();
    let kinds =
        [(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, 0), (CL_DEVICE_SVM_FINE_GRAIN_BUFFER, CL_MEM_SVM_FINE_GRAIN_BUFFER)];
    kinds.iter().filter(|kind| offered & kind.0 != 0).map(|kind| kind.1).collect()
}

fn declare(kernel: &Kernel, pointers: &[u64]) {
    let (size, list) = (size_of_val(pointers), pointers.as_ptr().cast());
    check(call!(clSetKernelExecInfo(kernel.raw(), CL_KERNEL_EXEC_INFO_SVM_PTRS, size, list))).unwrap();
}

fn for_each_grain(test: impl Fn(&Cl, cl_svm_mem_flags)) {
    let each = || {
        let cl = Cl::new();
        grains(&cl).into_iter().for_each(|flags| test(&cl, flags));
    };
    in_child(&[APART], each);
    in_child(&[APART, ("TREFOIL_AS_DISCRETE", &"1"), ("TREFOIL_SPECIALIZE", &"0")], each);
    with_each_memory(each);
}

#[test]
fn a_first_program_takes_shared_pointers() {
    let source =
        "kernel void f(ulong n, global const uint *a, global const uint *b, global uint *sum, global uint *c) {
        size_t i = get_global_id(0);
        if (i < n) sum[i] = a[i] + b[i], c[i] = a[i] ^ b[i];
    }";
    for_each_grain(|cl, flags| {
        let (kernel, arrays) = (cl.kernel(source), [0; 4].map(|_| Shared::<u32>::new(cl, flags, 1000)));
        arrays[0].mapped(|words| words.iter_mut().zip(0..).for_each(|(word, i)| *word = i));
        arrays[1].mapped(|words| words.fill(7));
        kernel.arg(0, &990u64);
        // The first pointer is not at its allocation's start, nor aligned like it.
        (0..4).for_each(|i| kernel.set_pointer(i as u32 + 1, arrays[i].at(usize::from(i == 0))));
        kernel.run(&[1024]);
        arrays[2].mapped(|sums| assert_same(&sums[..990], &Vec::from_iter(8..998), "the sums"));
        arrays[3].mapped(|bits| assert_same(&bits[..990], &Vec::from_iter((1..991).map(|i| i ^ 7)), "the bits"));
    });
}

#[test]
fn a_kernel_sees_that_a_shared_pointer_is_null() {
    let source = "kernel void k(global uint *out, global const uint *extra) { *out = extra ? 1 : 2; }";
    for_each_grain(|cl, flags| {
        let (kernel, out, extra) = (cl.kernel(source), cl.zeros::<u32>(1), Shared::<u32>::new(cl, flags, 1));
        for (pointer, wanted) in [(extra.at(0), 1), (std::ptr::null_mut(), 2), (extra.at(0), 1)] {
            kernel.arg(0, &out).set_pointer(1, pointer);
            kernel.run(&[1]);
            assert_eq!(out.read(), [wanted]);
        }
    });
}

#[test]
fn a_running_kernel_reads_what_the_host_has_released() {
    let source = "kernel void k(global uint *out, global uint *words) {
        global atomic_uint *ready = (global atomic_uint *)words;
        uint sum = 0;
        do {
            if (!atomic_load_explicit(ready, memory_order_acquire, memory_scope_all_svm_devices)) continue;
            sum += words[1];
        } while (!sum);
        *out = sum;
    }";
    let cl = Cl::new();
    if cl.device_info(CL_DEVICE_SVM_CAPABILITIES).value::<u64>() & CL_DEVICE_SVM_ATOMICS == 0 {
        return;
    }
    let words = Shared::<AtomicU32>::new(&cl, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 2);
    // SAFETY: the host may use fine-grained memory at any time.
    let [ready, value] = unsafe { &*words.start.cast::<[AtomicU32; 2]>() };
    let (kernel, out) = (cl.kernel_with(source, "-cl-std=CL3.0"), cl.zeros::<u32>(1));
    kernel.arg(0, &out).set_pointer(1, words.at(0));
    for wanted in 2..5 {
        ready.store(0, Ordering::Relaxed);
        value.store(1, Ordering::Relaxed);
        kernel.run(&[1]);
        cl.flush();
        std::thread::sleep(Duration::from_millis(100));
        value.store(wanted, Ordering::Relaxed);
        ready.store(1, Ordering::Release);
        assert_eq!(out.read(), [wanted]);
    }
}

#[test]
fn the_host_and_a_running_kernel_add_to_one_float() {
    let source = "kernel void k(global atomic_float *sum) {
        for (int i = 0; i < 100; i++) atomic_fetch_add_explicit(sum, 1, memory_order_release, memory_scope_all_devices);
    }";
    let cl = Cl::new();
    if cl.device_info(CL_DEVICE_SVM_CAPABILITIES).value::<u64>() & CL_DEVICE_SVM_ATOMICS == 0 {
        return;
    }
    let word = Shared::<AtomicU32>::new(&cl, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 1);
    // SAFETY: the host may use fine-grained memory at any time.
    let (sum, kernel) = (unsafe { &*word.start }, cl.kernel_with(source, "-cl-std=CL3.0"));
    sum.store(0, Ordering::SeqCst);
    kernel.set_pointer(0, word.at(0));
    kernel.run(&[1 << 14]);
    cl.flush();
    while sum.load(Ordering::SeqCst) == 0 {
        std::thread::yield_now();
    }
    for _ in 0..1 << 20 {
        sum.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |bits| Some((f32::from_bits(bits) + 1.0).to_bits()))
            .unwrap();
    }
    cl.finish();
    assert_eq!(f32::from_bits(sum.load(Ordering::SeqCst)), ((1 << 20) + (100 << 14)) as f32);
}

/// A list that goes back and forth between two allocations, of which the kernel reads only one's argument. The other
/// is `declared` as execution information, or else an argument that is never used.
pub fn check_linked_list(queues: &[Cl], flags: cl_svm_mem_flags, declared: bool) {
    let source = "typedef struct node { global struct node *next; ulong value; } node;
        kernel void walk(global node *first, global node *unused) {
            for (global node *n = first; n; n = n->next) n->value += 1, first->value += n->value;
        }";
    let (kernel, halves) = (queues[0].kernel(source), [0, 1].map(|_| Shared::<[u64; 2]>::new(&queues[0], flags, 50)));
    let next = |i: usize| if i < 99 { halves[(i + 1) % 2].at(i.div_ceil(2)) as u64 } else { 0 };
    let mut values: Vec<u64> = (0..100).collect();
    for half in 0..2 {
        halves[half].mapped(|nodes| (0..50).for_each(|i| nodes[i] = [next(2 * i + half), values[2 * i + half]]));
    }
    queues[0].finish();
    kernel.set_pointer(0, halves[0].at(0));
    kernel.set_pointer(1, if declared { null() } else { halves[1].at(7) });
    if declared {
        declare(&kernel, &[halves[1].at(7) as u64]);
    }
    for queue in queues {
        for _ in 0..30 {
            kernel.launch(Range { global: &[1], on: Some(queue), ..Range::NONE });
            for i in 0..100 {
                values[i] = values[i].wrapping_add(1);
                values[0] = values[0].wrapping_add(values[i]);
            }
        }
        queue.finish();
    }
    for half in 0..2 {
        halves[half].mapped(|nodes| (0..50).for_each(|i| assert_eq!(nodes[i][1], values[2 * i + half])));
    }
}

#[test]
fn kernels_follow_the_hosts_pointers() {
    for_each_grain(|cl, flags| check_linked_list(std::slice::from_ref(cl), flags, true));
}

/// Each kind of access, through a pointer that is loaded, made from a number, generic, or either of two.
#[test]
fn every_kind_of_access_reaches_shared_memory() {
    let source = "typedef struct { uint words[40]; } block;
        typedef struct { global uint *data; ulong number; } links;
        uint bump(uint *p) { return ++*p; }
        kernel void k(global links *l, global uint *plain, links by_value, uint one) {
            global uint *data = l->data;
            uint own[2] = {100, 200};
            uint *choices[3] = {own + one, data + 1, plain + 1};
            for (uint i = 0; i < 2 + one; i++) plain[2 + i] = bump(choices[i]);
            atomic_add(data + 2, 10);
            atomic_cmpxchg((global uint *)l->number, 3, 33);
            ((global uchar *)by_value.data)[4 * 4 + one] = 1;
            vstore4(vload4(0, data + 5) * 2, 0, data + 5);
            (one ? data : plain)[9] = 99;
            ((global block *)data)[2] = ((global block *)data)[1];
            l->data = data + 10;
            plain[0] = data == by_value.data;
        }";
    for_each_grain(|cl, flags| {
        let (links, data) = (Shared::<u64>::new(cl, flags, 2), Shared::<u32>::new(cl, flags, 120));
        let (kernel, plain) = (cl.kernel_with(source, "-cl-std=CL3.0"), cl.buffer(&[7u32; 5]));
        let (mut wanted, pointers) = (Vec::from_iter(0..120), [data.at(0) as u64, data.at(3) as u64]);
        data.mapped(|words| words.copy_from_slice(&wanted));
        links.mapped(|words| words.copy_from_slice(&pointers));
        kernel.arg(1, &plain).arg(2, &pointers).arg(3, &1u32).set_pointer(0, links.at(0));
        declare(&kernel, &pointers[..1]);
        kernel.run(&[1]);
        wanted[1..10].copy_from_slice(&[2, 12, 33, 260, 10, 12, 14, 16, 99]);
        wanted.copy_within(40..80, 80);
        data.mapped(|words| assert_same(words, &wanted, "the data"));
        links.mapped(|words| assert_eq!(words[0], data.at(10) as u64));
        assert_eq!(plain.read(), [1, 8, 201, 2, 8]);
    });
}

#[test]
fn many_small_allocations_and_a_large_one_keep_their_own_bytes() {
    let source = "kernel void k(global ulong *all) { *(global uint *)all[get_global_id(0)] += get_global_id(0); }";
    for_each_grain(|cl, flags| {
        let (kernel, large) = (cl.kernel(source), Shared::<u32>::new(cl, flags, 5 << 18));
        let mut small = Vec::new();
        for round in 0..2 {
            small.extend((0..100).map(|i| Shared::<u32>::new(cl, flags, 1 + 300 * i)));
            let ends = small.iter().chain([&large]).map(|it| it.at(it.count - 1) as u64).collect::<Vec<_>>();
            small.iter().chain([&large]).for_each(|it| it.mapped(|words| words.fill(round)));
            declare(&kernel, &ends);
            let table = cl.buffer(&ends);
            kernel.arg(0, &table).run(&[ends.len()]);
            for (it, i) in small.iter().chain([&large]).zip(0..) {
                let wanted = [vec![round; it.count - 1], vec![round + i]].concat();
                it.mapped(|words| assert_same(words, &wanted, i));
            }
            small.retain(|it| it.count % 900 == 1);
        }
    });
}

#[test]
fn a_child_kernel_follows_its_parents_shared_pointer() {
    let source = "kernel void k(global uint *p) {
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(8), ^{ p[get_global_id(0)] += 3; });
    }";
    for_each_grain(|cl, flags| {
        let _queue = cl.default_device_queue();
        let (kernel, words) = (cl.kernel_with(source, "-cl-std=CL3.0"), Shared::<u32>::new(cl, flags, 8));
        words.mapped(|words| words.fill(1));
        kernel.set_pointer(0, words.at(0));
        kernel.run(&[1]);
        words.mapped(|words| assert_eq!(words, [4; 8]));
    });
}

#[test]
fn one_kernel_takes_buffers_and_shared_pointers_in_turn() {
    for_each_grain(|cl, flags| {
        let (kernel, buffer) = (cl.kernel(ADD), cl.zeros::<u32>(64));
        kernel.args(&[&buffer, &1]).run(&[64]);
        let shared = Shared::<u32>::new(cl, flags, 64);
        shared.mapped(|words| words.fill(0));
        for _ in 0..5 {
            kernel.set_pointer(0, shared.at(0));
            kernel.run(&[64]);
            kernel.arg(0, &buffer).run(&[64]);
        }
        shared.mapped(|words| assert_eq!(words, [5; 64]));
        assert_eq!(buffer.read(), [6; 64]);
    });
}

#[test]
fn copies_and_fills_reach_shared_and_plain_memory_in_order() {
    for_each_grain(|cl, flags| {
        for count in [100, 500_000] {
            let (queue, size, data) = (cl.queue(), 4 * count, Random(1).words(count));
            let [a, b] = [0, 1].map(|_| Shared::<u32>::new(cl, flags, count));
            let (mut first, mut second) = (vec![0u32; count], vec![0u32; count]);
            let copy = |to, from| enqueue!(clEnqueueSVMMemcpy(queue, CL_FALSE, to, from, size)).unwrap();
            copy(a.at(0), data.as_ptr().cast());
            enqueue!(clEnqueueSVMMemFill(queue, a.at(2), [5u32, 6].as_ptr().cast(), 8, 16)).unwrap();
            copy(b.at(0), a.at(0));
            copy(first.as_mut_ptr().cast(), b.at(0));
            copy(second.as_mut_ptr().cast(), first.as_ptr().cast()).wait();
            assert_same(&second, &[&data[..2], &[5, 6, 5, 6], &data[6..]].concat(), "the last copy");
        }
    });
}

#[test]
fn maps_carry_writes_both_ways_after_a_fork() {
    let cl = Cl::new();
    let kernel = cl.kernel(ADD);
    for count in [1 << 15, 1 << 19] {
        let shared = Shared::<u32>::new(&cl, 0, count);
        shared.mapped(|words| words.fill(1));
        // SAFETY: the child only exits.
        unsafe {
            match libc::fork() {
                0 => libc::_exit(0),
                child => libc::waitpid(child, null_mut(), 0),
            }
        };
        kernel.arg(1, &2).set_pointer(0, shared.at(0));
        for _ in 0..3 {
            shared.mapped(|words| words.iter_mut().for_each(|word| *word *= 2));
            kernel.run(&[count]);
        }
        shared.mapped(|words| assert_same(words, &vec![22; count], count));
    }
}

#[test]
fn a_buffer_over_shared_memory_is_that_memory() {
    for_each_grain(|cl, flags| {
        let shared = Shared::<u32>::new(cl, flags, 64);
        shared.mapped(|words| words.fill(1));
        let buffer = create!(clCreateBuffer(cl.context(), CL_MEM_USE_HOST_PTR, 256, shared.at(0))).unwrap();
        let buffer = cl.adopt_buffer::<u32>(buffer);
        assert_eq!(buffer.info(CL_MEM_USES_SVM_POINTER).value::<cl_bool>(), CL_TRUE);
        let kernel = cl.kernel(ADD);
        kernel.args(&[&buffer.part(32..64), &2]).run(&[32]);
        kernel.set_pointer(0, shared.at(0));
        kernel.run(&[64]);
        let wanted = [[3; 32], [5; 32]].concat();
        shared.mapped(|words| assert_same(words, &wanted, "the shared memory"));
        assert_eq!(buffer.read(), wanted);
    });
}

#[test]
fn fine_grained_memory_is_a_host_pointer_for_transfers_between_kernels() {
    for_each_grain(|cl, flags| {
        if flags == 0 {
            return;
        }
        let (shared, buffer, kernel) = (Shared::<u32>::new(cl, flags, 64), cl.buffer(&[1u32; 64]), cl.kernel(ADD));
        // SAFETY: only commands touch the memory.
        let host = unsafe { std::slice::from_raw_parts_mut(shared.start, 64) };
        kernel.arg(1, &1).set_pointer(0, shared.at(0));
        for _ in 0..50 {
            cl.start_read(&buffer, 0, host, &[]);
            kernel.run(&[64]);
            cl.start_write(&buffer, 0, host, &[]);
        }
        assert_eq!(buffer.read(), [51; 64]);
    });
}

#[test]
fn an_enqueued_free_calls_back_after_earlier_commands() {
    static FREED: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn free(_: cl_command_queue, count: cl_uint, pointers: *mut *mut c_void, context: *mut c_void) {
        // SAFETY: there is one pointer.
        call!(clSVMFree(context, unsafe { *pointers }));
        FREED.fetch_add(count as usize, Ordering::SeqCst);
    }
    let cl = Cl::new();
    for flags in grains(&cl) {
        let (mut pointer, gate) = (call!(clSVMAlloc(cl.context(), flags, 64, 4096)), cl.user_event());
        assert!(!pointer.is_null() && pointer.addr() % 4096 == 0);
        cl.marker(&[&gate]);
        let freed = enqueue!(clEnqueueSVMFree(cl.queue(), 1, &mut pointer, Some(free), cl.context())).unwrap();
        cl.flush();
        assert_eq!(FREED.load(Ordering::SeqCst), 0);
        gate.set_status(CL_COMPLETE);
        freed.wait();
        assert_eq!(FREED.swap(0, Ordering::SeqCst), 1);
        assert_eq!(enqueue!(clEnqueueSVMUnmap(cl.queue(), pointer)).err(), Some(CL_INVALID_VALUE));
    }
}

#[test]
fn bad_calls_are_refused() {
    for_each_grain(|cl, flags| {
        let bad = [(CL_MEM_SVM_ATOMICS, 8, 0), (CL_MEM_USE_HOST_PTR, 8, 0), (0, 0, 0), (0, usize::MAX, 0), (0, 8, 3)];
        for (flags, size, align) in bad {
            assert!(call!(clSVMAlloc(cl.context(), flags, size, align)).is_null(), "{flags} {size} {align}");
        }
        let (shared, queue, pattern) = (Shared::<u32>::new(cl, flags, 64), cl.queue(), [0u32; 2].as_ptr().cast());
        let too_long = create!(clCreateBuffer(cl.context(), CL_MEM_USE_HOST_PTR, 257, shared.at(0)));
        assert_eq!(too_long, Err(CL_INVALID_BUFFER_SIZE));
        let overlap = enqueue!(clEnqueueSVMMemcpy(queue, CL_TRUE, shared.at(1), shared.at(0), 8));
        assert_eq!(overlap.err(), Some(CL_MEM_COPY_OVERLAP));
        let invalid = [
            enqueue!(clEnqueueSVMMemcpy(queue, CL_TRUE, null_mut(), shared.at(0), 8)),
            enqueue!(clEnqueueSVMMemFill(queue, shared.at(1), pattern, 8, 8)),
            enqueue!(clEnqueueSVMMemFill(queue, shared.at(0), pattern, 8, 264)),
            enqueue!(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, shared.at(0), 0)),
            enqueue!(clEnqueueSVMMigrateMem(queue, 1, &mut shared.at(1).cast_const(), &256, 0)),
            enqueue!(clEnqueueSVMFree(queue, 1, null_mut(), None, null_mut())),
        ];
        assert_eq!(invalid.map(Result::err), [Some(CL_INVALID_VALUE); 6]);
    });
}

#[test]
fn kernels_follow_buffers_device_addresses() {
    const PRIVATE_ADDRESS: u64 = 0x5000;
    const ADDRESS: cl_mem_info = 0x5001;
    with_each_memory(|| {
        let cl = Cl::new();
        let name = c"clSetKernelArgDevicePointerEXT".as_ptr();
        let function = call!(clGetExtensionFunctionAddressForPlatform(platform(), name));
        assert!(cl.has_extension("cl_ext_buffer_device_address") && !function.is_null());
        // SAFETY: the extension gives the function this type.
        let set_address: extern "C" fn(cl_kernel, cl_uint, u64) -> cl_int = unsafe { std::mem::transmute(function) };
        let [table, data] = [0, 1].map(|_| {
            let properties = [PRIVATE_ADDRESS, CL_TRUE.into(), 0];
            let made = create!(clCreateBufferWithProperties(cl.context(), properties.as_ptr(), 0, 512, null_mut()));
            cl.adopt_buffer::<u64>(made.unwrap())
        });
        let address = |buffer: &Buffer<u64>| buffer.info(ADDRESS).value::<u64>();
        assert_eq!(address(&data.part(16..32)), address(&data) + 128);
        let plain = cl.zeros::<u64>(1);
        assert_eq!(call!(clGetMemObjectInfo(plain.raw(), ADDRESS, 0, null_mut(), null_mut())), CL_INVALID_OPERATION);

        table.write(1, &[address(&data) + 8]);
        data.write(0, &[5; 64]);
        let kernel = cl.kernel("kernel void f(global ulong *p) { ((global ulong *)*p)[get_global_id(0)] *= 2; }");
        check(set_address(kernel.raw(), 0, address(&table) + 8)).unwrap();
        check(call!(clSetKernelExecInfo(kernel.raw(), 0x5002, 8, [address(&data)].as_ptr().cast()))).unwrap();
        (0..3).for_each(|_| kernel.run(&[63]));
        assert_eq!(data.read(), [&[5], &[40; 63][..]].concat());
    });
}
