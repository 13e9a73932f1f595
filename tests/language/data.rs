//! Constants, program-scope variables and generic pointers.

use trefoil_tests::*;

use crate::ints_from;

#[test]
fn constants_keep_their_layout_and_their_pointers() {
    let source = r#"
        typedef struct { char tag; long wide; short3 few; union { float real; uchar bytes[4]; } both; } Item;
        constant Item items[] = {{1, -2, (short3)(3, 4, 5), {1.0f}}, {6, 7L << 32, (short3)(8), {.bytes = {9}}}};
        constant char *constant names[] = {"ab", "cde" + 1};
        constant Item *constant last = &items[1];
        kernel void k(global int *p) {
            int zero = *p;
            p[0] = items[zero].wide + items[zero].few.z;
            p[1] = items[zero].both.bytes[3];
            p[2] = (last[zero].wide >> 32) + last[zero].both.bytes[0];
            p[3] = names[zero + 1][1];
        }"#;
    assert_eq!(ints_from(source, "", 4), [3, 0x3f, 16, b'e'.into()]);
}

#[test]
fn variables_are_shared_by_a_programs_kernels_and_not_by_programs() {
    let source = "
        int counts[3] = {10, 20, 30};
        global int *global cursor = &counts[1];
        constant int stride = 5;
        constant int *global steps = &stride;
        kernel void add(void) { static int calls; *cursor += *steps + calls++; }
        kernel void get(global int *p) { p[get_global_id(0)] = counts[get_global_id(0)]; }";
    let cl = Cl::new();
    let [first, second] = [(); 2].map(|()| cl.build(source, "-cl-std=CL3.0"));
    let out = cl.zeros::<i32>(3);
    (0..3).for_each(|_| first.kernel("add").run(&[1]));
    first.kernel("get").args(&[&out]).run(&[3]);
    assert_eq!(out.read(), [10, 38, 30]);
    second.kernel("get").args(&[&out]).run(&[3]);
    assert_eq!(out.read(), [10, 20, 30]);
}

#[test]
fn a_generic_pointer_that_is_chosen_at_run_time_knows_its_space() {
    let source = "kernel void k(global int *p) {
        local int shared;
        int own;
        int *all[] = {p + 15, &shared, &own, NULL};
        for (int i = p[14]; i < 3; i++) *all[i] = 100 + i;
        for (int i = p[14]; i < 4; i++) p[i] = !!to_global(all[i]) + 2 * !!to_local(all[i]) + 4 * !!to_private(all[i]);
        p[4] = p[15], p[5] = shared, p[6] = own;
        p[7] = get_fence(all[p[14] + 1]) == CLK_LOCAL_MEM_FENCE;
    }";
    assert_eq!(ints_from(source, "-cl-std=CL3.0", 16)[..8], [1, 2, 4, 0, 100, 101, 102, 1]);
}

#[test]
fn a_union_argument_keeps_the_bytes_of_every_member() {
    let source = "typedef union { struct { char a; int b; } padded; uchar bytes[8]; } Both;
        kernel void k(global uchar *p, Both both) { p[get_global_id(0)] = both.bytes[get_global_id(0)]; }";
    let (cl, bytes) = (Cl::new(), [1u8, 2, 3, 4, 5, 6, 7, 8]);
    let out = cl.zeros::<u8>(8);
    cl.kernel(source).args(&[&out, &bytes]).run(&[8]);
    assert_eq!(out.read(), bytes);
}

#[test]
fn arguments_that_were_apart_may_later_be_one_buffer() {
    let cl = Cl::new();
    let kernel =
        cl.kernel("kernel void k(global int *a, global const int *b) { int old = *b; *a = 5; a[1] = old + *b; }");
    let (one, other) = (cl.buffer(&[1, 0]), cl.buffer(&[2, 0]));
    kernel.args(&[&one, &other]).run(&[1]);
    kernel.args(&[&other, &other]).run(&[1]);
    assert_eq!([one.read(), other.read()], [[5, 4], [5, 7]]);
}

#[test]
fn small_private_arrays_with_a_few_variable_indices() {
    let source = "kernel void k(global uint *out, global const uint *in) {
        uint id = get_global_id(0), sorted[9];
        for (int count = 0; count < 9; count++) {
            int at = count;
            for (; at > 0 && sorted[at - 1] > in[id + count]; at--) sorted[at] = sorted[at - 1];
            sorted[at] = in[id + count];
        }
        struct { ushort link[3]; uchar tag; } cells[1] = {{{1, 2, 0}, 7}};
        cells->link[cells->link[id % 3]] = 100;
        out[id] = sorted[id % 9] + cells->link[0] + cells->link[1] * cells->tag;
    }";
    let cl = Cl::new();
    let numbers: Vec<u32> = (0..4104).map(|i| i * i % 1013).collect();
    let (out, input) = (cl.zeros::<u32>(4096), cl.buffer(&numbers));
    cl.kernel(source).args(&[&out, &input]).run(&[4096]);
    let expected = |id: usize| *numbers[id..id + 9].to_vec().select_nth_unstable(id % 9).1 + [701, 15, 114][id % 3];
    assert_eq!(out.read(), Vec::from_iter((0..4096).map(expected)));
}
