//! Switches that only pick a value become selects.

use trefoil_tests::*;

const SOURCE: &str = "
uint align(uint a, uint b, int by) {
    switch (by & 3) {
    case 0: return b;
    case 1: return a >> 24 | b << 8;
    case 2: return a >> 16 | b << 16;
    default: return a >> 8 | b << 24;
    }
}

kernel void k(global uint *out, uint a, uint b) {
    uint i = get_global_id(0), x = a, y = b;
    for (uint turn = 0; turn < i; turn++)
        switch (turn) {
        case 1: case 4: x += y; break;
        case 2: { uint old = x; x = y; y = old; } break;
        case 3: y ^= x << turn; break;
        case 7: break;
        default: x -= turn;
        }
    out[i] = align(x, y, i);
}";

#[test]
fn each_arm_keeps_its_value() {
    let (cl, a, b) = (Cl::new(), 0x1234_5678u32, 0x9abc_def1u32);
    let out = cl.zeros::<u32>(16);
    cl.kernel(SOURCE).args(&[&out, &a, &b]).run(&[16]);
    let step = |(x, y): (u32, u32), turn: u32| match turn {
        1 | 4 => (x.wrapping_add(y), y),
        2 => (y, x),
        3 => (x, y ^ (x << turn)),
        7 => (x, y),
        _ => (x.wrapping_sub(turn), y),
    };
    let expected = |i: u32| {
        let (x, y) = (0..i).fold((a, b), step);
        ((((u64::from(y) << 32) | u64::from(x)) << (8 * (i % 4))) >> 32) as u32
    };
    assert_eq!(out.read(), (0..16).map(expected).collect::<Vec<_>>());
}
