//! Relational functions, shuffles, vector loads and stores, and async copies.

use crate::*;

const SPECIALS: [f64; 8] = [0.0, -0.0, 1.5, -2.0, 1.5, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

type Relation = (&'static str, fn(f64, f64) -> bool);

const RELATIONS: &[Relation] = &[
    ("isequal(a, b)", |a, b| a == b),
    ("isnotequal(a, b)", |a, b| a != b),
    ("isgreater(a, b)", |a, b| a > b),
    ("isgreaterequal(a, b)", |a, b| a >= b),
    ("isless(a, b)", |a, b| a < b),
    ("islessequal(a, b)", |a, b| a <= b),
    ("islessgreater(a, b)", |a, b| a.partial_cmp(&b).is_some_and(|order| order.is_ne())),
    ("isordered(a, b)", |a, b| a.partial_cmp(&b).is_some()),
    ("isunordered(a, b)", |a, b| a.partial_cmp(&b).is_none()),
    ("isfinite(a)", |a, _| a.is_finite()),
    ("isinf(a)", |a, _| a.is_infinite()),
    ("isnan(a)", |a, _| a.is_nan()),
    ("isnormal(a)", |a, _| a.is_normal()),
    ("signbit(a)", |a, _| a.is_sign_negative()),
];

#[test]
fn relations_give_one_on_scalars_and_all_ones_on_vectors() {
    let cl = Cl::new();
    let inputs = [
        ("float", "", cl.buffer(bytemuck::cast_slice::<_, u8>(&SPECIALS.map(|it| it as f32)))),
        ("double", "cl_khr_fp64", cl.buffer(bytemuck::cast_slice(&SPECIALS))),
        ("half", "cl_khr_fp16", cl.buffer(bytemuck::cast_slice(&SPECIALS.map(|it| half::f16::from_f64(it).to_bits())))),
    ];
    for (ty, extension, input) in inputs.iter().filter(|(_, needs, _)| needs.is_empty() || cl.has_extension(needs)) {
        let all = |lane: &str| RELATIONS.iter().map(|(call, _)| format!("*out++ = {call}{lane};")).collect::<String>();
        let pragma =
            if extension.is_empty() { String::new() } else { format!("#pragma OPENCL EXTENSION {extension} : enable") };
        let source = format!(
            "{pragma}
            kernel void f(global {ty} *in, global int *out) {{
                size_t i = get_global_id(0);
                out += i * {};
                {ty} x = in[i / 8], y = in[i % 8];
                {{ {ty} a = x, b = y; {} }}
                {{ {ty}3 a = x, b = y; {} }}
            }}",
            2 * RELATIONS.len(),
            all(""),
            all(".z"),
        );
        let out = cl.zeros::<i32>(64 * 2 * RELATIONS.len());
        cl.kernel(source).args(&[input, &out]).run(&[64]);
        for (index, results) in out.read().chunks(2 * RELATIONS.len()).enumerate() {
            let (a, b) = (SPECIALS[index / 8], SPECIALS[index % 8]);
            for (row, (call, holds)) in RELATIONS.iter().enumerate() {
                let expected = i32::from(holds(a, b));
                assert_eq!([results[row], -results[row + RELATIONS.len()]], [expected; 2], "{call} on {ty} {a}, {b}");
            }
        }
    }
}

#[test]
fn scalars_select_by_truth_and_vectors_by_their_top_bits() {
    let source = "kernel void f(global int *out, int4 c) {
        vstore4(select((int4)1, (int4)2, c), 0, out);
        vstore4(convert_int4(select((float4)1, (float4)2, as_uint4(c))), 1, out);
        vstore4((int4)(select(1, 2, c.x), select(1, 2, c.y), any(c), all(c)), 2, out);
        vstore4((int4)(any(c.xy), all(c.zw), any(c.y), all(c.z)), 3, out);
    }";
    let cl = Cl::new();
    let out = cl.zeros::<i32>(16);
    cl.kernel(source).args(&[&out, &[0, 1, -1, i32::MIN]]).run(&[1]);
    assert_eq!(out.read(), [1, 1, 2, 2, 1, 1, 2, 2, 1, 2, 1, 0, 0, 1, 0, 1]);
}

#[test]
fn shuffles_use_the_low_bits_of_their_masks() {
    let source = "kernel void f(global ushort8 *masks, global short8 *out) {
        size_t i = get_global_id(0);
        short4 a = (short4)(0, 1, 2, 3);
        out[2 * i] = shuffle(a, masks[i]);
        out[2 * i + 1] = shuffle2(a, a + (short)4, masks[i]);
    }";
    let (cl, masks) = (Cl::new(), noise(64));
    let out = cl.zeros::<u16>(32 * 16);
    cl.kernel(source).args(&[&cl.buffer(&masks), &out]).run(&[32]);
    let masks = bytemuck::cast_slice::<_, u16>(&masks).chunks(8);
    let expected: Vec<_> =
        masks.flat_map(|mask| [4, 8].map(|len| mask.iter().map(move |it| it % len))).flatten().collect();
    assert_eq!(out.read(), expected);
}

#[test]
fn loads_and_stores_need_only_their_elements_alignment_and_touch_nothing_else() {
    let source = "kernel void f(constant uchar *in, global uchar *out) {
        local uchar shared[64];
        uchar own[32];
        size_t i = get_local_id(0);
        vstore16(vload16(i, in + 1), 0, own + i);
        vstore3(vload3(1, own + i), i, shared + 1);
        barrier(CLK_LOCAL_MEM_FENCE);
        vstore3(vload3(3 - i, shared + 1), i - 4, out + 13);
    }";
    let cl = Cl::new();
    let out = cl.buffer(&[255u8; 14]);
    cl.kernel(source).args(&[&cl.buffer(&Vec::from_iter(0..65u8)), &out]).run_in_groups(&[4], &[4]);
    assert_eq!(out.read(), [255, 52, 53, 54, 36, 37, 38, 20, 21, 22, 4, 5, 6, 255]);
}

#[test]
fn async_copies_gather_and_scatter() {
    let source = "kernel void f(global short3 *in, global short3 *out, local short3 *tile) {
        size_t start = get_group_id(0) * 100;
        prefetch(in, 4);
        event_t gathered = async_work_group_strided_copy(tile, in + start, 50, 2, 0);
        wait_group_events(1, &gathered);
        event_t events[2] = {
            async_work_group_copy(out + start, tile, 50, 0),
            async_work_group_strided_copy(out + start + 50, tile, 10, 5, 0),
        };
        wait_group_events(2, events);
    }";
    let (cl, input) = (Cl::new(), noise(200));
    let out = cl.zeros::<u64>(200);
    cl.kernel(source).args(&[&cl.buffer(&input), &out, &Local(400)]).run_in_groups(&[6, 7], &[3, 7]);
    let expected = |index: usize| match (index / 100 * 100, index % 100) {
        (start, at @ ..50) => input[start + 2 * at],
        (start, at) if at % 5 == 0 => input[start + 2 * (at - 50) / 5],
        _ => 0,
    };
    assert_eq!(out.read(), (0..200).map(expected).collect::<Vec<_>>());
}

#[test]
fn a_local_argument_of_a_pointers_size_holds_two_longs() {
    let source = "kernel void f(global long *out, local long *own, int index) {
        own[0] = out[0];
        own[1] = out[1];
        out[0] = own[index];
    }";
    let cl = Cl::new();
    let out = cl.buffer(&[3i64, 4]);
    cl.kernel(source).args(&[&out, &Local(8), &1]).run(&[1]);
    assert_eq!(out.read(), [4, 4]);
}
