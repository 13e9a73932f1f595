//! Recording launches, and changing them afterwards by `cl_khr_command_buffer_mutable_dispatch`.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use parking_lot::Mutex;
use trefoil_core::Kernel as CoreKernel;
use trefoil_core::queue::Step;

use super::commands::{Destination, SyncPoints};
use super::{CommandBuffer, validate_asserts, validate_bits};
use crate::kernel::{Kernel, set_arg};
use crate::launch::{Range, validate_common, validate_grid};
use crate::prelude::*;
use crate::svm;

pub const FIELDS: cl_mutable_dispatch_fields_khr = CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
    | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR
    | CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

pub struct MutableCommand {
    /// The handle of the command buffer, which owns this.
    owner: usize,
    queue: Ref<Queue>,
    kernel: Ref<Kernel>,
    /// Its place among the command buffer's steps.
    index: usize,
    fields: cl_mutable_dispatch_fields_khr,
    properties: Vec<cl_command_properties_khr>,
    range: Mutex<Range>,
}

impl Kind for MutableCommand {
    const NAME: &str = "cl_mutable_command_khr";
    const INVALID: Code = Code::InvalidMutableCommand;

    fn context(&self) -> Option<&Arc<trefoil_core::Context>> {
        Some(&self.queue.context.core)
    }
}

#[apply(entry_point)]
fn clCommandNDRangeKernelKHR(
    to: Destination,
    kernel: &Object<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    size: In<usize>,
    block: In<usize>,
    sync: SyncPoints,
) -> Result<()> {
    let (buffer, queue) = (to.buffer, &to.buffer.queue);
    let (mut fields, mut asserts) = (FIELDS, buffer.asserts);
    for (name, value) in to.properties.pairs(Code::InvalidValue)? {
        match name {
            CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR => fields = validate_bits("updatable fields", value, FIELDS)?,
            CL_MUTABLE_DISPATCH_ASSERTS_KHR => asserts |= validate_asserts(value)?,
            _ => fail!(InvalidValue, "{name:#x} is not a property of launches"),
        }
    }
    ensure!(asserts == 0 || !block.is_null(), InvalidValue, "to promise a number of work-groups takes a local size");
    let range = Range::read(dimensions, offset, size, block)?;
    let built = match validate_common(queue, kernel) {
        Err(error)
            if error.code() == Code::InvalidKernelArgs
                && buffer.is_mutable
                && fields & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0 =>
        {
            kernel.core.on(queue.device)?
        }
        built => built?,
    };
    let grid = validate_grid(queue.device, built, &range)?;

    let mut contents = buffer.recording()?;
    let index = contents.list.steps().len();
    sync.add(&mut contents, Some(Step::Launch(kernel.core.clone(), grid)))?;
    if !sync.mutable_handle.is_null() {
        let command = Object::new_part(MutableCommand {
            owner: buffer.handle().addr(),
            queue: queue.clone(),
            kernel: kernel.share(),
            index,
            fields,
            properties: to.properties.as_slice().to_vec(),
            range: Mutex::new(range),
        });
        sync.mutable_handle.set(command.handle());
        contents.mutables.push(command);
    }
    Ok(())
}

/// A command as an update will leave it. Nothing changes unless the whole update is valid.
struct Draft<'call> {
    command: &'call MutableCommand,
    kernel: CoreKernel,
    range: Range,
}

#[apply(entry_point)]
fn clUpdateMutableCommandsKHR(
    buffer: &Object<CommandBuffer>,
    count: cl_uint,
    types: In<cl_command_buffer_update_type_khr>,
    configs: In<*const cl_mutable_dispatch_config_khr>,
) -> Result<()> {
    let mut contents = buffer.contents.lock();
    let state = contents.state;
    ensure!(state != CL_COMMAND_BUFFER_STATE_RECORDING_KHR, InvalidOperation, "the command buffer is not finalised");
    ensure!(buffer.is_mutable, InvalidOperation, "the command buffer was made without CL_COMMAND_BUFFER_MUTABLE_KHR");

    let mut drafts = BTreeMap::new();
    // SAFETY: both arrays have `count` entries.
    for (kind, config) in unsafe { types.list(count, "config types")?.zip(configs.list(count, "configs")?) } {
        let is_dispatch = kind == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR;
        ensure!(is_dispatch, InvalidValue, "{kind:#x} is not a type of update");
        let config = In::from(config).require("one of the configs")?;
        let command = Object::<MutableCommand>::resolve(config.command)?;
        let is_own = command.owner == buffer.handle().addr();
        ensure!(is_own, InvalidMutableCommand, "{:p} is in another command buffer", config.command);
        let draft = match (drafts.entry(command.index), &contents.list.steps()[command.index]) {
            (Entry::Occupied(draft), _) => draft.into_mut(),
            (Entry::Vacant(place), Step::Launch(kernel, _)) => {
                place.insert(Draft { command, kernel: kernel.clone(), range: *command.range.lock() })
            }
            (_, Step::Other(_)) => unreachable!("only launches have handles"),
        };
        draft.update_range(&config)?;
        draft.update_arguments(&config)?;
    }

    let device = buffer.queue.device;
    let grid_of = |draft: &Draft| validate_grid(device, draft.kernel.on(device)?, &draft.range);
    let grids = drafts.values().map(grid_of).collect::<Result<Vec<_>>>()?;
    for (Draft { command, kernel, range }, grid) in drafts.into_values().zip(grids) {
        *command.range.lock() = range;
        contents.list.replace(command.index, Step::Launch(kernel, grid));
    }
    if state == CL_COMMAND_BUFFER_STATE_FINALIZED_KHR {
        contents.settle();
    }
    Ok(())
}

impl Draft<'_> {
    fn validate_may_change(&self, changes: bool, field: cl_mutable_dispatch_fields_khr, name: &str) -> Result<()> {
        let fields = self.command.fields;
        ensure!(!changes || fields & field != 0, InvalidOperation, "the updatable fields {fields:#x} lack the {name}");
        Ok(())
    }

    fn update_range(&mut self, config: &cl_mutable_dispatch_config_khr) -> Result<()> {
        let (old, asked) = (self.range, config.work_dim);
        let dimensions = cl_uint::from(old.dimensions);
        ensure!(asked == 0 || asked == dimensions, InvalidOperation, "work_dim is {asked}, and must stay {dimensions}");
        let arrays = [config.global_work_offset, config.global_work_size, config.local_work_size].map(In::from);
        let new = Range::read(dimensions, arrays[0], arrays[1], arrays[2])?;
        self.validate_may_change(new.offset.is_some(), CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR, "global offset")?;
        self.validate_may_change(new.size.is_some(), CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR, "global size")?;
        self.validate_may_change(new.block.is_some(), CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR, "local size")?;
        let (offset, size, block) = (new.offset.or(old.offset), new.size.or(old.size), new.block.or(old.block));
        self.range = Range { offset, size, block, ..old };
        let stays = self.range.is_uniform() == old.is_uniform();
        ensure!(stays, InvalidOperation, "the update changes whether the local size divides the global size");
        Ok(())
    }

    fn update_arguments(&self, config: &cl_mutable_dispatch_config_khr) -> Result<()> {
        let sets_arguments = config.num_args > 0 || config.num_svm_args > 0;
        self.validate_may_change(sets_arguments, CL_MUTABLE_DISPATCH_ARGUMENTS_KHR, "arguments")?;
        self.validate_may_change(
            config.num_exec_infos > 0,
            CL_MUTABLE_DISPATCH_EXEC_INFO_KHR,
            "execution information",
        )?;
        let (context, kernel) = (&self.command.queue.context, &self.kernel);
        // SAFETY: each array has as many entries as its count says.
        let (mut arguments, mut pointers, mut infos) = unsafe {
            (
                In::from(config.arg_list).list(config.num_args, "arguments")?,
                In::from(config.arg_svm_list).list(config.num_svm_args, "SVM arguments")?,
                In::from(config.exec_info_list).list(config.num_exec_infos, "execution information")?,
            )
        };
        arguments.try_for_each(|it| set_arg(context, kernel, it.arg_index, it.arg_size, it.arg_value.into()))?;
        pointers.try_for_each(|it| svm::set_pointer(context, kernel, it.arg_index, it.arg_value))?;
        infos.try_for_each(|it| {
            svm::set_exec_info(context, kernel, it.param_name, it.param_value_size, it.param_value.into())
        })
    }
}

#[apply(entry_point)]
fn clGetMutableCommandInfoKHR(
    command: &Object<MutableCommand>,
    name: cl_mutable_command_info_khr,
    reply: Reply,
) -> Result<()> {
    let range = *command.range.lock();
    let sizes =
        |reply: Reply, sizes: Option<[usize; 3]>| reply.slice(&sizes.unwrap_or_default()[..range.dimensions.into()]);
    match name {
        CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => reply.value(command.queue.handle()),
        CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => reply.value(command.owner),
        CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => reply.value(CL_COMMAND_NDRANGE_KERNEL),
        CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => reply.slice(&command.properties),
        CL_MUTABLE_DISPATCH_KERNEL_KHR => reply.value(command.kernel.handle()),
        CL_MUTABLE_DISPATCH_DIMENSIONS_KHR => reply.value(cl_uint::from(range.dimensions)),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => sizes(reply, range.offset),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => sizes(reply, range.size),
        CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => sizes(reply, range.block),
        _ => reply.unknown(name),
    }
}
