//! The entry point, and what LLVM is told of its launches.

use trefoil_llvm::{Builder, Opcode, Place, Value};
use trefoil_protocol::Interface;
use trefoil_protocol::amdgpu::MAX_BLOCK_ITEMS;

use crate::spaces;

pub const NAME: &str = "kernel";
pub const INPUT_ALIGNMENT: u32 = 16;

const AMDGPU_KERNEL_CONVENTION: u32 = 91;

/// Of HSA's user SGPRs, these leave the address of the arguments and the dispatch's id.
const NOT_PROVIDED: [&str; 4] =
    ["amdgpu-no-dispatch-ptr", "amdgpu-no-queue-ptr", "amdgpu-no-implicitarg-ptr", "amdgpu-no-lds-kernel-id"];

/// Moves the body of `main` to a new function, whose parameter points to the launch block.
pub fn make(main: Value, interface: &Interface) -> Value {
    let context = main.context();
    let kernel = main.module().add_function(NAME, context.void().function(&[context.pointer(spaces::CONSTANT)]));
    main.move_body_to(kernel);
    main.erase();

    kernel.set_calling_convention(AMDGPU_KERNEL_CONVENTION);
    kernel.add_function_attributes(&["convergent", "nounwind"]);
    let inputs = context.int(8).array(interface.input_bytes.max(4).into());
    kernel.add_attribute(Place::Param(0), context.type_attribute("byref", inputs));
    kernel.add_attribute(Place::Param(0), context.attribute("align", INPUT_ALIGNMENT.into()));

    let set = |key, value: &str| kernel.add_attribute(Place::Function, context.string_attribute(key, value));
    NOT_PROVIDED.into_iter().for_each(|key| set(key, ""));
    let items = interface.block.map(|block| block.iter().product());
    set("amdgpu-flat-work-group-size", &format!("{},{}", items.unwrap_or(1), items.unwrap_or(MAX_BLOCK_ITEMS)));
    if let Some(block) = interface.block {
        let sizes = context.metadata_node(&block.map(|size| context.const_u32(size)));
        kernel.set_metadata("reqd_work_group_size", Some(sizes));
    }
    if interface.flush_denormals {
        set("denormal-fp-math-f32", "preserve-sign,preserve-sign");
    }

    // A wave that gets there must end, and not run on into whatever follows.
    for end in kernel.blocks().filter_map(|block| block.terminator()).filter(|it| it.is_op(Opcode::Unreachable)) {
        Builder::before(end).ret(None);
        end.erase();
    }
    kernel
}
