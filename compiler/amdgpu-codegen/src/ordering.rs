//! OpenCL's barriers, fences and scopes in the target's memory model.

use trefoil_llvm::{Builder, Opcode, Ordering, Value};

/// `CLK_LOCAL_MEM_FENCE`.
const LOCAL_FENCE: u64 = 1;

pub fn rename_scopes(function: Value) {
    let nothing = function.context().metadata_node(&[]);
    let may_be_atomic = |it: &Value| it.address_operand().is_some() || it.is_op(Opcode::Fence);
    for atomic in function.instructions().filter(may_be_atomic).filter(|it| it.ordering() != Ordering::NotAtomic) {
        atomic.set_sync_scope(match atomic.sync_scope().as_str() {
            "singlethread" => "singlethread",
            "subgroup" => "wavefront",
            "workgroup" => "workgroup",
            _ => "agent",
        });
        // No atomic is shared with the host, and the library minds the denormals of sums. Without these promises most
        // operations would become loops of compare-and-exchange.
        if atomic.is_op(Opcode::AtomicRMW) {
            for promise in ["amdgpu.no.fine.grained.memory", "amdgpu.no.remote.memory", "amdgpu.ignore.denormal.mode"] {
                atomic.set_metadata(promise, Some(nothing));
            }
        }
    }
}

/// The operands are OpenCL C's, and one that is not constant is taken at its strongest.
pub fn barrier(builder: &Builder, intrinsic: &str, flags: Value, scope: Value) {
    order_memory(builder, flags, Ordering::Release, scope);
    builder.intrinsic(intrinsic, &[], &[]);
    order_memory(builder, flags, Ordering::Acquire, scope);
}

pub fn fence(builder: &Builder, flags: Value, order: Value, scope: Value) {
    let ordering = match order.as_u64() {
        Some(0) => return,
        Some(2) => Ordering::Acquire,
        Some(3) => Ordering::Release,
        Some(4) => Ordering::AcquireRelease,
        _ => Ordering::SequentiallyConsistent,
    };
    order_memory(builder, flags, ordering, scope);
}

fn order_memory(builder: &Builder, flags: Value, ordering: Ordering, scope: Value) {
    let (context, is_local) = (builder.context(), flags.as_u64() == Some(LOCAL_FENCE));
    let scope = match scope.as_u64() {
        _ if flags.is_zero() => return,
        Some(4) => "wavefront",
        Some(0 | 1) => "workgroup",
        _ if is_local => "workgroup",
        _ => "agent",
    };
    let fence = builder.fence(ordering, scope);
    if is_local {
        let tag = ["amdgpu-synchronize-as", "local"].map(|text| context.metadata_string(text));
        fence.set_metadata("mmra", Some(context.metadata_node(&tag)));
    }
}
