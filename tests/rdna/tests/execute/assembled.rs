//! What C cannot reach: initial registers, lanes, LDS, buffers, modes, and faults.

use crate::machine::{CHIPS, Chip, Mapped, readable, writable};
use rdna::{Dispatch, Executor, Fault, Generation};

/// Words for the code to work on follow the results, at this many bytes from `s[0:1]`.
const DATA: usize = 4096;

/// Runs `body`, whose lines end at `;`, with the work-item's id in v0. Returns each one's v1, then the data.
fn run(chip: Chip, body: &str, adjust: impl Fn(&mut Dispatch)) -> Result<Vec<u32>, Fault> {
    let body = body.replace(';', "\n").replace("EXEC", if chip.lanes == 32 { "b32 exec_lo" } else { "b64 exec" });
    let end = "v_lshlrev_b32 v0, 2, v0\n global_store_b32 v0, v1, s[0:1]\n s_endpgm\n";
    let code = chip.build("assembler", &format!("{body}\n{end}"), &[]);
    let mut words: Vec<u32> = (0..2048u32).map(|index| index.saturating_sub(1024)).collect();
    let memory = writable(&mut words);
    let mut dispatch = chip.dispatch(&code, memory.start);
    adjust(&mut dispatch);
    chip.run(&dispatch, &[memory, readable(&code)]).map(|()| words)
}

#[track_caller]
fn expect_on(chips: &[Chip], body: &str, expected: impl Fn(u32) -> u32) {
    for &chip in chips {
        let expected: Vec<u32> = (0..chip.lanes).map(&expected).collect();
        assert_eq!(run(chip, body, |_| ()).unwrap()[..expected.len()], expected, "{chip:?}: {body}");
    }
}

#[track_caller]
fn expect(body: &str, expected: impl Fn(u32) -> u32) {
    expect_on(&CHIPS[1..3], body, expected);
}

#[test]
fn dpp() {
    let moved = |modifiers| format!("v_mov_b32 v1, 99; v_mov_b32_dpp v1, v0 {modifiers}");
    expect(&moved("quad_perm:[1,1,3,0]"), |lane| (lane & !3) + [1, 1, 3, 0][lane as usize % 4]);
    expect(&moved("dpp8:[7,6,5,4,3,2,1,0]"), |lane| lane ^ 7);
    expect(&moved("row_shr:3"), |lane| if lane % 16 < 3 { 99 } else { lane - 3 });
    expect(&moved("row_shl:2 bound_ctrl:1"), |lane| if lane % 16 > 13 { 0 } else { lane + 2 });
    expect(&moved("row_ror:1"), |lane| (lane & !15) | ((lane + 15) % 16));
    expect(&moved("row_xmask:5 row_mask:0xa bank_mask:0x3"), |lane| if lane & 24 == 16 { lane ^ 5 } else { 99 });
    let half_off = "v_mov_b32 v1, 99; s_mov_b32 exec_lo, 0x55555555; v_add_nc_u32_dpp v1, v0, v0 row_xmask:1";
    expect_on(&CHIPS[..1], &format!("{half_off}; s_mov_EXEC, -1"), |_| 99);
    expect_on(&CHIPS[..1], &format!("{half_off} fi:1; s_mov_EXEC, -1"), |n| if n % 2 == 0 { 2 * n + 1 } else { 99 });
}

#[test]
fn lanes() {
    expect("v_mbcnt_lo_u32_b32 v1, -1, 5; v_mbcnt_hi_u32_b32 v1, -1, v1", |lane| lane + 5);
    expect("v_readlane_b32 s4, v0, 7; v_mov_b32 v1, 0; v_writelane_b32 v1, s4, 9", |lane| 7 * u32::from(lane == 9));
    expect("s_mov_EXEC, 48; v_readfirstlane_b32 s4, v0; s_mov_EXEC, -1; v_mov_b32 v1, s4", |_| 4);
    expect("s_mov_b32 s4, 0x76543210; v_permlanex16_b32 v1, v0, s4, 0xfedcba98", |lane| lane ^ 16);
    expect_on(&[CHIPS[1]], "v_permlane64_b32 v1, v0", |lane| lane ^ 32);
    expect("ds_swizzle_b32 v1, v0 offset:swizzle(SWAP,4)", |lane| lane ^ 4);
    let next = |name| format!("v_lshlrev_b32 v2, 2, v0; {name} v1, v2, v0 offset:4");
    expect(&next("ds_bpermute_b32"), |lane| (lane & 32) | ((lane + 1) % 32));
    expect_on(&CHIPS[3..], &next("ds_bpermute_b32"), |lane| (lane + 1) % 64);
    expect(&next("ds_permute_b32"), |lane| (lane & 32) | ((lane + 31) % 32));
    expect("s_mov_b32 m0, 3; v_movreld_b32 v4, v0; s_mov_b32 m0, 2; v_movrels_b32 v1, v5", |lane| lane);
    expect("v_mov_b32 v2, v0; v_swap_b32 v1, v2", |lane| lane);
    let dual = "v_mov_b32 v1, 3; v_mov_b32 v2, v0; v_dual_mov_b32 v2, v1 :: v_dual_add_nc_u32 v1, v2, v1";
    expect_on(&[CHIPS[0], CHIPS[2]], dual, |lane| lane + 3);
}

#[test]
fn float_modes_and_modifiers() {
    expect("v_mul_f32 v1, 1.0, v0", |lane| lane);
    expect("s_denorm_mode 12; v_mul_f32 v1, 1.0, v0", |_| 0);
    expect("v_mov_b32 v1, 1.0; s_round_mode 1; v_add_f32 v1, v1, v0", |lane| 0x3f80_0000 + lane.min(1));
    let narrowed = |mode, value| format!("s_round_mode {mode}; v_cvt_f16_f32 v1.l, {value}; v_and_b32 v1, 0xffff, v1");
    expect_on(&CHIPS[..1], &narrowed(4, "1.0001"), |_| 0x3c01);
    expect_on(&CHIPS[..1], &narrowed(8, "-1e-20"), |_| 0x8001);
    expect_on(&CHIPS[..1], &narrowed(12, "1e10"), |_| 0x7bff);
    expect("v_cvt_pk_rtz_f16_f32_e64 v1, 0x3fffffff, -2.0", |_| 0xc000_3fff);
    expect("v_cvt_f32_u32 v1, v0; v_mul_f32_e64 v1, 0.125, |v1| clamp div:2", |n| (n as f32 / 16.0).min(1.0).to_bits());
    expect("v_sin_f32 v1, 0.75", |_| (-1f32).to_bits());
    expect("v_log_f32 v1, 1", |_| f32::NEG_INFINITY.to_bits());
    expect("s_setreg_imm32_b32 hwreg(1, 4, 2), 1; s_getreg_b32 s4, hwreg(1, 0, 8); v_mov_b32 v1, s4", |_| 0xd0);
    let carried = "s_mov_b32 s4, -1; v_add_co_ci_u32_e64 v1, s6, -9, v0, s4 clamp";
    expect_on(&CHIPS[..1], carried, |lane| lane.saturating_add(!7));
    let dot = "v_mov_b32 v1, 0x02ff; v_dot4_i32_iu8 v1, v1, v1, v0 neg_lo:[1,0,0]";
    expect(dot, |lane| (lane + 4).wrapping_sub(255));
}

#[test]
fn memory() {
    let at = "v_lshlrev_b32 v2, 2, v0; v_mov_b32 v1, -1";
    expect(
        &format!("{at}; s_add_u32 s4, s0, 4100; s_addc_u32 s5, s1, 0; global_load_b32 v1, v2, s[4:5] offset:-4"),
        |n| n,
    );
    expect(&format!("{at}; ds_store_2addr_stride64_b32 v2, v1, v0 offset1:1; ds_load_b32 v1, v2 offset:256"), |n| n);
    expect(&format!("{at}; ds_store_b32 v2, v0; ds_load_u8_d16_hi v1, v2"), |lane| (lane << 16) | 0xffff);
    expect(&format!("{at}; ds_store_b8 v2, v1; ds_load_i8 v1, v2"), |_| !0);
    expect("v_mov_b32 v2, 8; ds_store_b32 v2, v2; ds_add_rtn_u32 v1, v2, v2", |lane| 8 + 8 * lane);
    let count = "v_mov_b32 v2, 8; ds_store_b32 v2, v2; ds_append v1 offset:8; s_mov_EXEC, 7; ds_consume v1 offset:8";
    expect_on(&[CHIPS[1]], &format!("{count}; s_mov_EXEC, -1; ds_append v1 offset:8"), |_| 8 + 64 - 3);
    let flat = |base| format!("s_mov_b64 s[4:5], {base}; v_mov_b32 v3, s5; flat_load_b32 v1, v[2:3]");
    expect(&format!("{at}; ds_store_b32 v2, v0; {}", flat("src_shared_base")), |lane| lane);
    expect(&format!("v_mov_b32 v2, 8; scratch_store_b32 off, v0, off offset:8; {}", flat("src_private_base")), |n| n);

    // A buffer of ten words and a half, at `DATA`.
    let buffer =
        format!("{at}; s_add_u32 s4, s0, {DATA}; s_addc_u32 s5, s1, 0; s_mov_b32 s6, 42; s_mov_b32 s7, 3 << 28");
    let inside = |word| if word < 10 { word } else { 0 };
    expect(&format!("{buffer}; buffer_load_b64 v[3:4], v2, s[4:7], null offen; v_mov_b32 v1, v4"), |n| inside(n + 1));
    expect(&format!("{buffer}; s_buffer_load_b64 s[8:9], s[4:7], 36; v_add_nc_u32 v1, s8, s9"), |_| 9);
    let stored = run(CHIPS[1], &format!("{buffer}; buffer_store_b32 v1, v2, s[4:7], null offen"), |_| ()).unwrap();
    assert_eq!(stored[DATA / 4 + 9..][..2], [!0, 10]);
    for (chips, returns) in [(&CHIPS[..2], "glc"), (&CHIPS[2..], "th:TH_ATOMIC_RETURN")] {
        let add = format!("{buffer}; v_mov_b32 v1, 2; buffer_atomic_add_u32 v1, off, s[4:7], null offset:4 {returns}");
        expect_on(chips, &add, |lane| 1 + 2 * lane);
        let swap =
            "v_mov_b32 v4, 0; v_add_nc_u32 v2, 2, v0; v_mov_b32 v3, v0; global_atomic_cmpswap_b32 v1, v4, v[2:3]";
        expect_on(chips, &format!("{swap}, s[0:1] offset:4000 {returns}"), |lane| lane.next_multiple_of(2));
    }
}

#[test]
fn clocks_advance() {
    let wait = "s_movk_i32 s8, 2000; s_sub_u32 s8, s8, 1; s_cbranch_scc0 -2";
    let differ = "s_cmp_lg_u32 s4, s6; v_mov_b32 v1, src_scc";
    let real = |to| format!("s_sendmsg_rtn_b64 {to}, sendmsg(MSG_RTN_GET_REALTIME)");
    expect(&format!("{}; {wait}; {}; {differ}", real("s[4:5]"), real("s[6:7]")), |_| 1);
    expect(&format!("s_getreg_b32 s4, hwreg(29); {wait}; s_getreg_b32 s6, hwreg(29); {differ}"), |_| 1);
}

#[test]
fn waves_meet_at_barriers() {
    for chip in CHIPS {
        let barrier = match chip.generation {
            Generation::Gfx11 => "s_barrier",
            Generation::Gfx12 => "s_barrier_signal -1; s_barrier_wait -1",
        };
        let reverse = format!("ds_store_b32 v2, v1; {barrier}; ds_load_b32 v1, v3; {barrier}");
        let start = "v_lshlrev_b32 v2, 2, v0; v_sub_nc_u32 v3, 796, v2; v_mov_b32 v1, v0";
        let words = run(chip, &format!("{start}; {reverse}; {reverse}; {reverse}"), |grid| grid.group_size[0] = 200);
        assert_eq!(words.unwrap()[..201], (0..200).rev().chain([0]).collect::<Vec<_>>());
    }
}

#[test]
fn groups_get_their_ids() {
    for chip in CHIPS {
        let ids = match chip.generation {
            Generation::Gfx11 => "s_pack_ll_b32_b16 s3, s3, s4",
            Generation::Gfx12 => "s_mov_b32 s2, ttmp9; s_mov_b32 s3, ttmp7",
        };
        let add = |word: usize, value| format!("global_atomic_add_u32 v2, {value}, s[0:1] offset:{}", 4 * word);
        let (items, xs, yzs) = (add(1, "v0"), add(2, "v3"), add(3, "v4"));
        let body =
            format!("{ids}; v_mov_b32 v2, 0; v_mov_b32 v3, s2; v_mov_b32 v4, s3; {items}; {xs}; {yzs}; s_endpgm");
        let grid = |grid: &mut Dispatch| {
            (grid.first_group, grid.end_group) = ([1, 0, 2], [3, 2, 3]);
            (grid.group_size, grid.partial_size) = ([5, 4, 3], [2, 0, 0]);
        };
        let mut expected = [0; 3];
        for (x, width, y) in [(1, 5, 0), (1, 5, 1), (2, 2, 0), (2, 2, 1)] {
            for item in 0..width * 12 {
                expected[0] += (item % width) | ((item / width % 4) << 10) | ((item / width / 4) << 20);
                expected[1] += x;
                expected[2] += y | (2 << 16);
            }
        }
        assert_eq!(run(chip, &body, grid).unwrap()[1..4], expected, "{chip:?}");
    }
}

#[test]
fn faults_name_their_cause() {
    let few_registers = |grid: &mut Dispatch| grid.rsrc1 &= !63;
    for (body, expected) in [
        ("v_cubeid_f32 v1, v0, v0, v0", "unknown instruction: `v_cubeid_f32 v1, v0, v0, v0` at 0x"),
        ("ds_add_u32 v0, v0 gds", "unknown modifier or operand `gds`"),
        ("v_sad_u8 v1, v0, v0, v0 clamp", "unknown modifier `clamp`"),
        (".long 0xffffffff", "is no instruction"),
        ("v_mov_b32 v8, 0", "uses 9 vector registers of 8 allocated"),
        ("ds_load_b32 v1, v0 offset:4090", "4 bytes at 0xffd are outside the 4096 of LDS"),
        ("scratch_load_b32 v1, off, off offset:512", "outside the 512 of scratch"),
        ("v_add_nc_u32 v1, 8160, v0; global_load_b32 v1, v1, s[0:1]", "is not mapped: `global_load_b32"),
        ("global_atomic_add_u32 v0, v0, s[0:1]", "misaligned"),
        ("s_trap 2", "trapped"),
        ("s_branch -1", "cancelled"),
    ] {
        let Fault(reason) = run(CHIPS[0], body, few_registers).unwrap_err();
        assert!(reason.contains(expected), "{reason}");
    }
}

#[test]
fn rewritten_code_is_seen() {
    let chip = CHIPS[0];
    let (mut executor, mut code) = (Executor::new(chip.generation), vec![0; 4]);
    for (source, succeeds) in [("s_endpgm", true), ("s_trap 2", false), ("s_endpgm", true)] {
        code.copy_from_slice(&chip.build("assembler", source, &[])[..4]);
        let ended = executor.run(&chip.dispatch(&code, 0), &mut Mapped { ranges: &[readable(&code)], polls: 0 });
        assert_eq!(ended.is_ok(), succeeds);
    }
}
