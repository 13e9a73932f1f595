//! What several of these tests need.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs};

use tempfile::TempDir;
use trefoil_tests::*;

const SCRATCH: &str = "TREFOIL_TESTS_SCRATCH";

/// A program whose kernel `k` stores the expression.
pub fn storing(expression: impl std::fmt::Display) -> String {
    format!("kernel void k(global int *out) {{ *out = {expression}; }}")
}

/// What the program's kernel `k` stores.
#[track_caller]
pub fn result_of(cl: &Cl, program: &Program) -> i32 {
    let out = cl.zeros::<i32>(1);
    program.kernel("k").args(&[&out]).run(&[1]);
    out.read()[0]
}

#[track_caller]
pub fn result(source: impl AsRef<[u8]>, options: &str) -> i32 {
    let cl = Cl::new();
    result_of(&cl, &cl.build(source, options))
}

/// The folder of the driver under test, which holds the compiler and the command too.
pub fn driver_folder() -> PathBuf {
    let vendors = env::var_os("OCL_ICD_VENDORS").expect("run the tests with scripts/test");
    let library = fs::read_to_string(Path::new(&vendors).join("trefoil.icd")).unwrap();
    Path::new(library.trim_end()).parent().unwrap().to_owned()
}

/// A temporary folder that a test shares with its children.
pub struct Scratch {
    pub path: PathBuf,
    owned: Option<TempDir>,
}

impl Scratch {
    pub fn new() -> Self {
        let inherited = env::var_os(SCRATCH).map(PathBuf::from);
        let owned = inherited.is_none().then(|| tempfile::tempdir().unwrap());
        Self { path: inherited.or(owned.as_ref().map(|it| it.path().to_owned())).unwrap(), owned }
    }

    /// A folder inside the parent's, for a child.
    pub fn within(name: &str) -> Self {
        Self { path: Self::new().path.join(name), owned: None }
    }

    pub fn is_parent(&self) -> bool {
        self.owned.is_some()
    }

    pub fn cache(&self) -> PathBuf {
        self.path.join("cache")
    }

    /// Makes the folders that are missing.
    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// Runs `body` in a process that works in this folder and has its cache here. Gives what the driver reported.
    #[track_caller]
    pub fn child(&self, body: impl FnOnce()) -> Report {
        self.child_with(&[], body)
    }

    #[track_caller]
    pub fn child_with(&self, variables: &[(&str, &dyn AsRef<OsStr>)], body: impl FnOnce()) -> Report {
        let cache = self.cache();
        let own: [(_, &dyn AsRef<OsStr>); 3] =
            [(SCRATCH, &self.path), ("TREFOIL_CACHE_DIR", &cache), ("TREFOIL_DEBUG", &"build")];
        Report(in_child(&[&own, variables].concat(), || {
            env::set_current_dir(&self.path).unwrap();
            body();
        }))
    }
}

#[derive(Debug)]
pub struct Report(pub ChildOutput);

impl Report {
    fn count(&self, start: &str, middle: &str) -> usize {
        self.0.stderr.lines().filter(|line| line.starts_with(start) && line.contains(middle)).count()
    }

    pub fn compilers_started(&self) -> usize {
        self.count("trefoil: starting", "")
    }

    pub fn builds_compiled(&self) -> usize {
        self.count("trefoil: build", "is compiled")
    }

    pub fn parts_cut(&self) -> usize {
        self.count("trefoil: part", "is cut")
    }

    pub fn variants_compiled(&self) -> usize {
        self.count("trefoil: variant", "is compiled")
    }
}
