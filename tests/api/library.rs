//! What the shared library is to the process that loads it.

use std::ffi::{CStr, c_void};
use std::mem::zeroed;
use std::process::Command;
use std::ptr::null_mut;
use std::sync::Mutex;
use std::time::Duration;

use trefoil_tests::*;

use crate::scene::Scene;

/// What `readelf` tells of the file that holds the platform's dispatch table.
fn read_elf(option: &str) -> String {
    // SAFETY: a handle's first word points into its driver, and `dladdr` gives a C string if it succeeds.
    let path = unsafe {
        let mut place: libc::Dl_info = zeroed();
        assert_ne!(libc::dladdr(*platform().cast(), &mut place), 0);
        CStr::from_ptr(place.dli_fname).to_str().unwrap()
    };
    let output = Command::new("readelf").args(["--wide", option, path]).env("LC_ALL", "C").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn it_exports_only_what_the_loader_needs() {
    let symbols = read_elf("--dyn-syms");
    let defined = symbols.lines().filter(|line| line.contains(" DEFAULT ") && !line.contains(" UND"));
    let mut names: Vec<_> = defined.filter_map(|line| line.split_whitespace().last()).collect();
    names.sort_unstable();
    assert_eq!(names, ["clGetExtensionFunctionAddress", "clGetPlatformInfo", "clIcdGetPlatformIDsKHR"]);
}

#[test]
fn it_links_only_the_c_library_and_is_never_unloaded() {
    let dynamic = read_elf("--dynamic");
    let allowed = ["[libc.so", "[libm.so", "[libgcc_s.so", "[libdl.so", "[libpthread.so", "[ld-linux"];
    for needed in dynamic.lines().filter(|line| line.contains("(NEEDED)")) {
        assert!(allowed.iter().any(|name| needed.contains(name)), "{needed}");
    }
    assert!(dynamic.contains("soname: [libtrefoil.so.0]") && dynamic.contains("NODELETE"), "{dynamic}");
}

#[test]
fn it_leaves_signals_as_they_were() {
    let handler_and_mask = |signal| {
        // SAFETY: both calls only read the process's state into zeroed structures.
        unsafe {
            let (mut action, mut mask): (libc::sigaction, libc::sigset_t) = zeroed();
            libc::sigaction(signal, null(), &mut action);
            libc::pthread_sigmask(libc::SIG_BLOCK, null(), &mut mask);
            (signal, action.sa_sigaction, libc::sigismember(&mask, signal))
        }
    };
    in_child(&[("TREFOIL_CACHE_SIZE", &"0")], || {
        let signals = || (1..=libc::SIGRTMAX()).map(handler_and_mask).collect::<Vec<_>>();
        let before = signals();
        let scene = Scene::default();
        scene.fill().run(&[1]);
        assert_eq!(scene.buffer().read()[0], 7);
        assert_eq!(signals(), before);
    });
}

#[test]
fn listing_platforms_does_not_load_vulkan() {
    let has_vulkan = || std::fs::read_to_string("/proc/self/maps").unwrap().contains("libvulkan");
    // Without this the loader counts each platform's devices, to sort them.
    in_child(&[("OCL_ICD_PLATFORM_SORT", &"none")], || {
        platform();
        assert!(!has_vulkan());
        devices();
        assert_eq!(has_vulkan(), is_on_vulkan());
    });
}

#[test]
fn an_unknown_extension_function_is_null() {
    assert!(call!(clGetExtensionFunctionAddressForPlatform(platform(), c"clMakeTeaEXT".as_ptr())).is_null());
}

#[test]
fn exit_with_work_in_flight_and_releases_after_it_are_harmless() {
    static LATE: Mutex<Vec<(Kernel, Buffer<u32>, Event)>> = Mutex::new(Vec::new());
    extern "C" fn release_all() {
        LATE.lock().unwrap().clear();
        println!("all released");
    }
    let output = in_child(&[], || {
        // SAFETY: the function lives as long as the process. It runs after those that the drivers register later.
        unsafe { libc::atexit(release_all) };
        let cl = Cl::new();
        let kernel = cl.kernel("kernel void f(global uint *p) { for (int i = 0; i < 9999; i++) *p += *p >> 3; }");
        let (data, never) = (cl.buffer(&[8]), cl.user_event());
        kernel.args(&[&data]).launch(Range { global: &[64], ..Range::NONE }).wait();
        (0..50).for_each(|_| kernel.run(&[64]));
        cl.flush();
        kernel.launch(Range { global: &[64], waits: &[&never], ..Range::NONE });
        LATE.lock().unwrap().push((kernel, data, never));
    });
    assert!(output.stdout.ends_with("all released\n") && output.stderr.is_empty(), "{output:?}");
}

/// The libraries under the driver add exit handlers whenever they first use a static object.
#[test]
fn exit_from_any_thread_ends_background_work_before_the_newest_handler() {
    extern "C" fn slow_callback(_: cl_event, _: cl_int, _: *mut c_void) {
        std::thread::sleep(Duration::from_millis(100));
        println!("callback");
    }
    extern "C" fn newest_handler() {
        println!("handler");
    }
    let output = in_child(&[], || {
        let cl = Cl::new();
        let gate = cl.user_event();
        let marker = cl.marker(&[&gate]);
        assert_eq!(call!(clSetEventCallback(marker.raw(), CL_COMPLETE, Some(slow_callback), null_mut())), CL_SUCCESS);
        gate.set_status(CL_COMPLETE);
        // SAFETY: the function lives as long as the process.
        unsafe { libc::atexit(newest_handler) };
    });
    assert!(output.stdout.ends_with("callback\nhandler\n"), "{output:?}");
}
