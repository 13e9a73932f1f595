//! The timeline that `TREFOIL_TRACE` writes.

use serde_json::Value;
use trefoil_tests::*;

use crate::scene::Scene;

#[test]
fn a_trace_shows_calls_builds_and_commands_on_one_clock() {
    let folder = tempfile::tempdir().unwrap();
    in_child(&[("TREFOIL_TRACE", &folder.path().join("run é %p.json")), ("TREFOIL_CACHE_SIZE", &"0")], || {
        let scene = Scene::default();
        scene.fill().run(&[256]);
        assert_eq!(scene.buffer().read()[1020], 7);
        assert_eq!(scene.cl.marker(&[]).profile(CL_PROFILING_COMMAND_END).code(), CL_PROFILING_INFO_NOT_AVAILABLE);
        for value in 0..3 {
            let kernel = scene.cl.kernel(format!("kernel void k(global int *p) {{ *p = {value}; }}"));
            kernel.args(&[&scene.cl.zeros::<i32>(1)]).run(&[1]);
            scene.cl.finish();
        }
        assert!(scene.program().try_kernel("a \"b\"").is_err());
    });
    let path = std::fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
    let text = std::fs::read_to_string(&path).unwrap();
    let records: Vec<Value> = serde_json::from_str(&format!("{}]", text.strip_suffix(",\n").unwrap())).unwrap();
    assert!(path.ends_with(format!("run é {}.json", records[0]["pid"])), "{path:?}");

    let find = |name: &str| records.iter().find(|record| record["name"] == name).unwrap_or_else(|| panic!("no {name}"));
    let start = |name| find(name)["ts"].as_f64().unwrap();
    let end = |name| start(name) + find(name)["dur"].as_f64().unwrap();
    let (launch, read) = ("clEnqueueNDRangeKernel", "ReadBuffer, 1024 bytes");
    let order = [start("clBuildProgram"), end("compile program"), start(launch), end("compile kernel fill")];
    let order = [&order[..], &[start("fill"), end("fill"), end(read), end("clEnqueueReadBuffer")]].concat();
    assert!(order.is_sorted(), "{order:?}");

    let track = |name| records.iter().find(|it| it["ph"] == "M" && it["tid"] == find(name)["tid"]).unwrap();
    assert!(track("fill")["args"]["name"].as_str().unwrap().starts_with("queue on "));
    assert_ne!(track("fill"), track(launch));
    assert_eq!(records.iter().filter(|record| record["args"]["name"] == "trefoil-launch").count(), 1);
    let error = "CL_INVALID_KERNEL_NAME: the program has no kernel `a \"b\"`";
    assert!(records.iter().any(|record| record["name"] == "clCreateKernel" && record["args"]["error"] == error));
}

#[test]
fn a_trace_that_cannot_be_written_is_reported_and_does_no_harm() {
    let output =
        in_child(&[("TREFOIL_TRACE", &"/dev/null/trace.json")], || assert_eq!(Cl::new().buffer(&[3]).read(), [3]));
    assert!(output.stderr.starts_with("trefoil: TREFOIL_TRACE: cannot write \"/dev/null/trace.json\": "), "{output:?}");
}
