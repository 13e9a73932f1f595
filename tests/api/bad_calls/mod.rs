//! Seeded calls of every entry point, with NULL, released, foreign and wrong-kind handles, and with zero, huge and
//! overflowing sizes. `BAD_CALLS` sets how many, and `BAD_CALLS_SEED` which.
//!
//! A line of `signatures.txt` gives a function, a word for each of its arguments (see `arguments.rs`), and after `=>`
//! what it returns, if that is no error code.

mod arguments;
mod objects;

use std::collections::BTreeMap;

use trefoil_tests::*;

use self::arguments::Arguments;
use self::objects::Objects;
use crate::scene::Scene;

/// Every argument in the API is an integer or a pointer, which takes one register or stack slot, and a function
/// ignores those that it does not declare.
const MOST_ARGUMENTS: usize = 16;

struct Signature {
    name: &'static str,
    address: usize,
    words: Vec<&'static str>,
    result: Option<&'static str>,
}

impl Signature {
    fn parse(line: &'static str) -> Self {
        let (call, result) = line.split_once(" => ").map_or((line, None), |(call, result)| (call, Some(result)));
        let mut words = call.split(' ');
        let name = words.next().unwrap();
        let is_extension = name.ends_with("KHR") || name.ends_with("EXT");
        let address = if is_extension { extension_symbol(name) } else { symbol(name) };
        Self { name, address, words: words.collect(), result }
    }

    /// Returns the error code, where the function tells one.
    fn call(&self, objects: &mut Objects, random: &mut fastrand::Rng) -> Option<cl_int> {
        let mut arguments = Arguments::new(objects, random);
        self.words.iter().for_each(|word| arguments.add(word));
        let Arguments { mut values, holds_impostor, made, .. } = arguments;
        let mut errcode_ret: cl_int = 1;
        values.push((&raw mut errcode_ret).expose_provenance());
        values.resize(MOST_ARGUMENTS, 0);

        if self.name.starts_with("clRelease") {
            objects.retain_if_live(values[0], self.words[0]);
        }
        let returned = invoke(self.address, &values);
        let code = match self.result {
            None => Some(returned as cl_int),
            Some("nothing" | "shared") => None,
            Some(_) => Some(errcode_ret),
        };
        let refuses = |code| code < 0 || (code == CL_SUCCESS && !holds_impostor);
        assert!(code.is_none_or(refuses), "{}{values:x?} gave {code:?}", self.name);

        if self.name.starts_with("clRetain") && code == Some(CL_SUCCESS) {
            objects::release(self.words[0], values[0]);
        }
        match self.result.filter(|_| returned != 0) {
            Some("shared") => call!(clSVMFree(values[0] as _, returned as _)),
            Some("nothing") | None => {}
            Some(kind) => objects.adopt(kind, returned),
        }
        if self.name == "clCreateUserEvent" && returned != 0 {
            // A blocking call that waited for it would never return.
            call!(clSetUserEventStatus(returned as _, -random.i32(0..2)));
        }
        for (kind, handle) in ["event", "command"].into_iter().zip(*made).filter(|(_, handle)| *handle != 0) {
            objects.adopt(kind, handle);
        }
        code
    }
}

fn invoke(address: usize, values: &[usize]) -> usize {
    type W = usize;
    type Function = extern "C" fn(W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W) -> W;
    // SAFETY: see `MOST_ARGUMENTS`. `Arguments` gives each pointer as much memory as a valid call could use.
    let function = unsafe { std::mem::transmute::<usize, Function>(address) };
    let v = |index| values.get(index).copied().unwrap_or(0);
    function(v(0), v(1), v(2), v(3), v(4), v(5), v(6), v(7), v(8), v(9), v(10), v(11), v(12), v(13), v(14), v(15))
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
}

#[test]
fn bad_calls_give_error_codes_and_leave_the_driver_working() {
    let output = in_child(&[], || {
        let lines = include_str!("signatures.txt").lines().filter(|line| !line.is_empty());
        let signatures: Vec<_> = lines.map(Signature::parse).collect();
        let (mut objects, mut random) = (Objects::new(), fastrand::Rng::with_seed(setting("BAD_CALLS_SEED", 1)));
        let mut outcomes = BTreeMap::<&str, BTreeMap<_, u32>>::new();
        let mut left = setting("BAD_CALLS", 50_000);
        while left > 0 {
            let signature = random.choice(&signatures).unwrap();
            if signature.words.first() != Some(&"rarely") || random.u8(..10) == 0 {
                let code = signature.call(&mut objects, &mut random);
                *outcomes.entry(signature.name).or_default().entry(code.unwrap_or(0)).or_default() += 1;
                left -= 1;
            }
        }
        outcomes.iter().for_each(|(name, codes)| println!("{name}: {codes:?}"));

        let scene = Scene::default();
        scene.fill().run(&[2]);
        assert_eq!(scene.buffer().read()[..9], [7, 0, 0, 0, 7, 0, 0, 0, 0]);
        objects.check_still_work();
    });
    println!("{}", output.stdout);
    assert_eq!(output.stderr, "", "a panic was caught at the C boundary");
}
