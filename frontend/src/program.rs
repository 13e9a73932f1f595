//! Making, building, compiling and linking programs.

use trefoil_core::{Binary, BuildStatus, Program as CoreProgram};
use trefoil_protocol::ModuleKind;

use crate::device::validate_device;
use crate::prelude::*;

pub struct Program {
    pub core: Arc<CoreProgram>,
    pub context: Ref<Context>,
}

impl Kind for Program {
    const NAME: &str = "cl_program";
    const INVALID: Code = Code::InvalidProgram;

    fn context(&self) -> Option<&Arc<trefoil_core::Context>> {
        Some(&self.context.core)
    }
}

impl Program {
    /// Applications take kernels from an executable binary without building it, so that is done for them.
    pub fn with_executable<T>(&self, action: impl Fn(&Arc<CoreProgram>) -> Result<T>) -> Result<T> {
        action(&self.core).or_else(|error| {
            let is_only_loaded = |device: &&trefoil_core::Device| {
                let build = self.core.build_info(device);
                build.status == BuildStatus::None && build.kind == Some(ModuleKind::Executable)
            };
            let loaded: Devices = self.core.devices().iter().copied().filter(is_only_loaded).collect();
            if loaded.is_empty() { Err(error) } else { self.core.build(&loaded, b"").and_then(|()| action(&self.core)) }
        })
    }
}

type Devices = Vec<&'static trefoil_core::Device>;
type Notify = Option<unsafe extern "C" fn(cl_program, *mut c_void)>;

fn publish(context: &Object<Context>, core: CoreProgram) -> Ref<Program> {
    Object::new(Program { core: Arc::new(core), context: context.share() })
}

/// The distinct devices of a list, or all of the owner's if it is empty.
fn validate_devices(list: &List<Device>, owner: &str, owned: &[&'static trefoil_core::Device]) -> Result<Devices> {
    let mut devices = Vec::new();
    for device in list.optional()? {
        let device = validate_device(device?, owner, owned)?;
        if !devices.contains(&device) {
            devices.push(device);
        }
    }
    Ok(if devices.is_empty() { owned.to_vec() } else { devices })
}

/// # Safety
///
/// `texts` must be NULL or an array of more than `index` C strings.
unsafe fn text_at<'call>(texts: *mut *const c_char, index: usize, name: &str) -> Result<&'call [u8]> {
    // SAFETY: the caller's promise.
    let text = unsafe { In::from(texts.cast_const()).at(index).map_or(Ok(None), |it| <Option<&CStr>>::from_c(it)) }?;
    text.map(CStr::to_bytes).ok_or_else(|| error!(InvalidValue, "{name}[{index}] is NULL"))
}

#[apply(entry_point)]
fn clCreateProgramWithSource(
    context: &Object<Context>,
    count: cl_uint,
    strings: *mut *const c_char,
    lengths: In<usize>,
) -> Result<Ref<Program>> {
    ensure!(count > 0 && !strings.is_null(), InvalidValue, "there are {count} strings at {strings:p}");
    let mut source = Vec::new();
    for index in 0..count as usize {
        // SAFETY: both arrays have `count` entries, and a string without a length ends with NUL.
        let text = unsafe {
            match lengths.at(index) {
                None | Some(0) => text_at(strings, index, "strings")?,
                Some(length) => In::from(strings.add(index).read_unaligned()).bytes(length, "one of the strings")?,
            }
        };
        // Programs often count the final NUL in, or the whole of a padded array.
        source.extend_from_slice(&text[..text.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1)]);
    }
    Ok(publish(context, CoreProgram::from_source(context.core.clone(), source)))
}

#[apply(entry_point)]
fn clCreateProgramWithIL(context: &Object<Context>, il: In<c_void>, length: usize) -> Result<Ref<Program>> {
    ensure!(length > 0, InvalidValue, "the length is 0");
    // SAFETY: `il` has `length` bytes.
    let il = unsafe { il.bytes(length, "il") }?;
    Ok(publish(context, CoreProgram::from_il(context.core.clone(), il.to_vec())?))
}

#[apply(entry_point)]
fn clCreateProgramWithBinary(
    context: &Object<Context>,
    devices: List<Device>,
    lengths: In<usize>,
    binaries: *mut *const u8,
    statuses: Out<cl_int>,
) -> Result<Ref<Program>> {
    let devices = devices.required()?.into_iter().map(|device| validate_device(device, "context", context.devices()));
    let devices = devices.collect::<Result<Devices>>()?;
    let binaries = In::from(binaries.cast_const());
    ensure!(!lengths.is_null() && !binaries.is_null(), InvalidValue, "lengths or binaries is NULL");

    let parse = |index| {
        // SAFETY: both arrays have an entry for each device, and each binary has its length.
        let bytes = unsafe {
            match lengths.at(index).zip(binaries.at(index)) {
                Some((length @ 1.., binary)) => In::from(binary).bytes(length, "one of the binaries")?,
                _ => fail!(InvalidValue, "lengths[{index}] is 0"),
            }
        };
        Binary::parse(bytes)
    };
    let parsed: Vec<_> = (0..devices.len()).map(parse).collect();
    let codes: Vec<_> =
        parsed.iter().map(|it| it.as_ref().map_or_else(|error| error.code() as cl_int, |_| CL_SUCCESS)).collect();
    // SAFETY: the array is NULL or has an entry for each device.
    unsafe { statuses.set_all(&codes) };

    let mut loaded = Vec::new();
    for (device, binary) in devices.into_iter().zip(parsed) {
        let binary = binary?;
        if loaded.iter().all(|(earlier, _)| *earlier != device) {
            loaded.push((device, binary));
        }
    }
    Ok(publish(context, CoreProgram::from_binaries(context.core.clone(), loaded)))
}

#[apply(entry_point)]
fn clCreateProgramWithBuiltInKernels(
    context: &Object<Context>,
    devices: List<Device>,
    names: Option<&CStr>,
) -> Result<Ref<Program>> {
    devices.required()?;
    validate_devices(&devices, "context", context.devices())?;
    fail!(InvalidValue, "no device has built-in kernels, so none has {:?}", names.unwrap_or_default())
}

#[apply(entry_point)]
fn clRetainProgram(program: &Object<Program>) -> Result<()> {
    program.retain()
}

#[apply(entry_point)]
fn clReleaseProgram(program: Releasing<Program>) -> Result<()> {
    program.release()
}

#[apply(entry_point)]
fn clSetProgramSpecializationConstant(
    program: &Object<Program>,
    id: cl_uint,
    size: usize,
    value: In<c_void>,
) -> Result<()> {
    // SAFETY: the value has `size` bytes.
    program.core.set_specialization_constant(id, unsafe { value.bytes(size, "spec_value") }?)
}

#[apply(entry_point)]
fn clBuildProgram(
    program: &Object<Program>,
    devices: List<Device>,
    options: Option<&CStr>,
    notify: Notify,
    user_data: UserData,
) -> Result<()> {
    let devices = validate_devices(&devices, "program", program.core.devices())?;
    user_data.validate_has(&notify)?;
    let built = program.core.build(&devices, options.unwrap_or_default().to_bytes());
    conclude(program, built, notify, user_data)
}

#[apply(entry_point)]
fn clCompileProgram(
    program: &Object<Program>,
    devices: List<Device>,
    options: Option<&CStr>,
    headers: List<Program>,
    header_names: *mut *const c_char,
    notify: Notify,
    user_data: UserData,
) -> Result<()> {
    let devices = validate_devices(&devices, "program", program.core.devices())?;
    let mut named_headers = Vec::new();
    for (index, header) in headers.optional()?.enumerate() {
        // SAFETY: there is a name for each header.
        let name = unsafe { text_at(header_names, index, "header_include_names") }?;
        let header = header?;
        program.context.validate_owns(header)?;
        named_headers.push((name, &*header.core));
    }
    ensure!(header_names.is_null() || !named_headers.is_empty(), InvalidValue, "there are names, but no headers");
    user_data.validate_has(&notify)?;
    let compiled = program.core.compile(&devices, options.unwrap_or_default().to_bytes(), &named_headers);
    conclude(program, compiled, notify, user_data)
}

#[apply(entry_point)]
fn clLinkProgram(
    context: &Object<Context>,
    devices: List<Device>,
    options: Option<&CStr>,
    inputs: List<Program>,
    notify: Notify,
    user_data: UserData,
) -> Result<(Ref<Program>, Result<()>)> {
    let devices = validate_devices(&devices, "context", context.devices())?;
    let inputs = inputs.required()?;
    inputs.iter().try_for_each(|input| context.validate_owns(input))?;
    user_data.validate_has(&notify)?;
    let inputs: Vec<_> = inputs.iter().map(|input| &*input.core).collect();
    let options = options.unwrap_or_default().to_bytes();
    let (core, linked) = CoreProgram::link(context.core.clone(), &devices, options, &inputs)?;
    let program = publish(context, core);
    let linked = conclude(&program, linked, notify, user_data);
    Ok((program, linked))
}

/// Calls the application back if the build has run, whether or not it succeeded.
fn conclude(program: &Object<Program>, result: Result<()>, notify: Notify, user_data: UserData) -> Result<()> {
    let has_run = result.as_ref().err().is_none_or(|error| {
        matches!(error.code(), Code::BuildProgramFailure | Code::CompileProgramFailure | Code::LinkProgramFailure)
    });
    if has_run && notify.is_some() {
        user_data.bind(notify, program.handle())?();
    }
    result
}
