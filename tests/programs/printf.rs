//! What kernels print reaches standard output, whole and in the order of the launches.

use trefoil_tests::*;

/// The lines that start with `>`, without it.
fn printed(body: impl FnOnce()) -> Vec<String> {
    in_child(&[], body).stdout.lines().filter_map(|line| Some(line.strip_prefix('>')?.to_owned())).collect()
}

#[test]
fn scalars_vectors_and_strings() {
    const SOURCE: &str = r#"
        kernel void k(int n, float x, ulong big) {
            printf(">%d %5u %-4x| %c %lu %hhd%%\n", -n, n, n, 'a' + n, big, (char)(n + 250));
            printf(">%.2f %e %g %a\n", x, x, x * 1e10f, x);
            printf(">%v3hld %.1v2hlf %#v4hhx\n", (int3)(n, 2, 3), (float2)(x, -x), (uchar4)(1, 2, n, 255));
            printf(">%s %6.3s\n", n > 3 ? "many" : "few", "abcdef");
        }"#;
    let lines = printed(|| {
        let cl = Cl::new();
        cl.kernel(SOURCE).args(&[&10, &1.5f32, &u64::MAX]).run(&[1]);
        cl.finish();
    });
    let expected = [
        "-10    10 a   | k 18446744073709551615 4%",
        "1.50 1.500000e+00 1.5e+10 0x1.8p+0",
        "10,2,3 1.5,-1.5 0x1,0x2,0xa,0xff",
        "many    abc",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn launches_print_in_their_order() {
    let mut lines = printed(|| {
        let cl = Cl::new();
        let kernel = cl.kernel(r#"kernel void k(int n) { printf(">%03d %d\n", n, (int)get_global_id(0)); }"#);
        (0..200).for_each(|number| kernel.args(&[&number]).run(&[8]));
        cl.finish();
    });
    lines.chunks_mut(8).for_each(<[_]>::sort);
    assert_eq!(lines, (0..1600).map(|line| format!("{:03} {}", line / 8, line % 8)).collect::<Vec<_>>());
}

#[test]
fn a_call_that_does_not_fit_fails_and_the_others_are_whole() {
    const SOURCE: &str = r#"
        kernel void k(global int *printed) {
            if (printf(">%v8hld\n", (int8)(7)) == 0) atomic_inc(printed);
        }"#;
    let lines = printed(|| {
        let cl = Cl::new();
        let (count, room) = (cl.zeros::<i32>(1), cl.device_info(CL_DEVICE_PRINTF_BUFFER_SIZE).value::<usize>());
        cl.kernel(SOURCE).args(&[&count]).run(&[room / 32]);
        let count = count.read()[0] as usize;
        assert!((room / 64..room / 32).contains(&count), "{count} calls succeeded");
        println!(">{count}");
    });
    let (count, lines) = lines.split_last().unwrap();
    assert_eq!(lines.len().to_string(), *count);
    assert!(lines.iter().all(|line| line == "7,7,7,7,7,7,7,7"));
}
