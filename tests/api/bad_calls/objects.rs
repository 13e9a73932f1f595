//! The objects that random calls work on: some that stay, the latest that calls have made, and some released ones.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::CStr;

use trefoil_tests::*;

use super::invoke;

/// Its kernels touch no memory, so any launch is safe.
pub const SOURCE: &CStr = c"kernel void plain(global int *p, int n, local int *l) {}
    #ifdef __IMAGE_SUPPORT__
    kernel void pictures(read_only image2d_t image, sampler_t sampler) {}
    #endif";

/// No honest size is larger.
pub const MOST_BYTES: usize = 4096;
/// Enough for any rectangle of honest origins, extents and pitches.
const HOST_BYTES: usize = 4 << 20;
const MUTABLE: [u64; 3] = [CL_COMMAND_BUFFER_FLAGS_KHR, CL_COMMAND_BUFFER_MUTABLE_KHR, 0];
const KEPT_PER_KIND: usize = 6;

pub struct Objects {
    cl: Cl,
    lasting: BTreeMap<&'static str, Vec<usize>>,
    recent: BTreeMap<&'static str, VecDeque<usize>>,
    pub released: VecDeque<usize>,
    pub host: usize,
    pub scratch: &'static mut [u8],
    pub shared: usize,
    pub binary: Vec<u8>,
    pub impostor: usize,
}

fn change_count(verb: &str, kind: &str, handle: usize) {
    let address = match kind {
        "platform" | "mapped" | "command" => return,
        "recording" => extension_symbol(&format!("cl{verb}CommandBufferKHR")),
        "queue" => symbol(&format!("cl{verb}CommandQueue")),
        "mem" => symbol(&format!("cl{verb}MemObject")),
        _ => symbol(&format!("cl{verb}{}{}", kind[..1].to_uppercase(), &kind[1..])),
    };
    assert_eq!(invoke(address, &[handle]) as cl_int, CL_SUCCESS, "cl{verb} of a {kind}");
}

pub fn release(kind: &str, handle: usize) {
    change_count("Release", kind, handle);
}

impl Objects {
    pub fn new() -> Self {
        let context = create!(clCreateContext(null(), 1, &devices()[0], None, null_mut())).unwrap();
        let cl = Cl::adopt(context);
        let program = cl.build(SOURCE.to_bytes(), "");
        let buffer = |size| create!(clCreateBuffer(context, 0, size, null_mut()));
        let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNORM_INT8 };
        let image = || create!(clCreateImage2D(context, 0, &format, 16, 16, 0, null_mut()));
        let kernel = |name: &CStr| create!(clCreateKernel(program.raw(), name.as_ptr()));
        let (recording, recorded) = (cl.command_buffer(&MUTABLE), program.kernel("plain"));
        let command = recording.try_launch(&recorded, &[4], &[], &[0]);
        recording.finalise();
        let made = [
            ("recording", Ok(recording.raw())),
            ("command", command),
            ("platform", Ok(platform())),
            ("device", Ok(cl.device())),
            ("context", Ok(context)),
            ("queue", Ok(cl.queue())),
            ("queue", create!(clCreateCommandQueue(context, cl.device(), CL_QUEUE_PROFILING_ENABLE))),
            ("mem", buffer(MOST_BYTES)),
            ("mem", buffer(MOST_BYTES)),
            ("program", Ok(program.raw())),
            ("kernel", kernel(c"plain")),
            ("event", create!(clCreateUserEvent(context)).inspect(|event| _ = call!(clSetUserEventStatus(*event, 0)))),
        ];
        let sampler = || create!(clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST));
        let pictures = || [("mem", image()), ("mem", image()), ("sampler", sampler()), ("kernel", kernel(c"pictures"))];
        let made = made.into_iter().chain(cl.has_images().then(pictures).into_iter().flatten());
        let mut lasting = BTreeMap::<_, Vec<_>>::new();
        made.for_each(|(kind, handle)| lasting.entry(kind).or_default().push(handle.unwrap().addr()));
        let objects = Self {
            lasting,
            recent: BTreeMap::new(),
            released: [cl.user_event().raw().addr()].into(),
            host: vec![0u8; HOST_BYTES].leak().as_mut_ptr().expose_provenance(),
            scratch: vec![0; HOST_BYTES].leak(),
            shared: call!(clSVMAlloc(context, 0, 2 * MOST_BYTES, 0)).addr(),
            binary: program.binary(),
            impostor: crate::scene::Scene::default().impostor().addr(),
            cl,
        };
        std::mem::forget((program, recording));
        objects
    }

    /// Mostly those that stay, since they share a context. 0 if there is none.
    pub fn live(&self, kind: &str, random: &mut fastrand::Rng) -> usize {
        let lasting = self.lasting.get(kind).and_then(|all| random.choice(all));
        let recent = self.recent.get(kind).and_then(|all| random.choice(all));
        // The command buffer that stays takes no more commands.
        let preferred = if random.u8(..4) < if kind == "recording" { 3 } else { 1 } {
            recent.or(lasting)
        } else {
            lasting.or(recent)
        };
        preferred.copied().unwrap_or(0)
    }

    pub fn of_another_kind(&self, kind: &str, random: &mut fastrand::Rng) -> usize {
        let others: Vec<_> = self.lasting.iter().filter(|(other, _)| **other != kind).collect();
        random.choice(others).unwrap().1[0]
    }

    /// Lets a release succeed without taking the object away from us.
    pub fn retain_if_live(&self, handle: usize, kind: &str) {
        if self
            .lasting
            .get(kind)
            .into_iter()
            .flatten()
            .chain(self.recent.get(kind).into_iter().flatten())
            .any(|it| *it == handle)
        {
            change_count("Retain", kind, handle);
        }
    }

    pub fn adopt(&mut self, kind: &'static str, handle: usize) {
        let recent = self.recent.entry(kind).or_default();
        recent.push_back(handle);
        if recent.len() > KEPT_PER_KIND {
            let oldest = recent.pop_front().unwrap();
            release(kind, oldest);
            if kind != "mapped" {
                self.released.push_front(oldest);
                self.released.truncate(32);
            }
        }
    }

    /// The queue that took most of the calls.
    pub fn check_still_work(&self) {
        let numbers = self.cl.buffer(&[1, 2, 3]);
        self.cl.kernel("kernel void f(global int *p) { p[get_global_id(0)] *= 2; }").args(&[&numbers]).run(&[3]);
        assert_eq!(numbers.read(), [2, 4, 6]);
    }
}
