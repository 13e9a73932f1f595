//! The optional features, from SPIR-V.

use spirv_tools::assembler::{self, Assembler, AssemblerOptions};

use crate::enqueue::default_queue;
use crate::pipes::pipe;
use crate::*;

/// The functions are `%f`, and `%g` if the text has it.
fn build(cl: &Cl, needs: &str, declarations: &str, functions: &str) -> Program {
    let second = if functions.contains("%g =") { r#"OpEntryPoint Kernel %g "g""# } else { "" };
    let text = format!(
        r#"OpCapability Addresses
        OpCapability Kernel
        OpCapability GenericPointer
        OpCapability Int8
        OpCapability Int64
        {needs}
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %f "f"
        {second}
        %void = OpTypeVoid
        %uchar = OpTypeInt 8 0
        %uint = OpTypeInt 32 0
        %ulong = OpTypeInt 64 0
        %global = OpTypePointer CrossWorkgroup %uint
        %generic = OpTypePointer Generic %uint
        %signature = OpTypeFunction %void %global
        %n0 = OpConstant %uint 0
        %n1 = OpConstant %uint 1
        %n2 = OpConstant %uint 2
        %n3 = OpConstant %uint 3
        %n4 = OpConstant %uint 4
        %n8 = OpConstant %uint 8
        {declarations}
        {functions}"#
    );
    let assembler = assembler::create(Some(spirv_tools::TargetEnv::Universal_1_3));
    let module = assembler.assemble(&text, AssemblerOptions::default()).unwrap();
    let program = cl.program_from_il(bytemuck::cast_slice(module.as_words())).unwrap();
    program.try_build("").unwrap();
    program
}

#[test]
fn collectives_and_atomics() {
    let functions = "%f = OpFunction %void None %signature
        %out = OpFunctionParameter %global
        %entry = OpLabel
        %before = OpGroupIAdd %uint %n2 ExclusiveScan %n1
        %lanes = OpGroupIAdd %uint %n3 Reduce %n1
        %sum = OpAtomicIAdd %uint %out %n1 %n8 %before
        %second = OpInBoundsPtrAccessChain %global %out %n1
        %most = OpAtomicUMax %uint %second %n1 %n0 %lanes
        OpReturn
        OpFunctionEnd";
    let cl = Cl::new();
    let out = cl.zeros::<u32>(2);
    build(&cl, "OpCapability Groups", "", functions).kernel("f").args(&[&out]).run_in_groups(&[128], &[128]);
    let width: usize = cl.device_info(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE).value();
    assert_eq!(out.read(), [(0..128).sum(), width as u32]);
}

#[test]
fn non_uniform_sub_group_functions() {
    let needs = r#"OpCapability GroupNonUniformVote OpCapability GroupNonUniformBallot
        OpCapability GroupNonUniformShuffle OpCapability GroupNonUniformShuffleRelative
        OpCapability GroupNonUniformArithmetic OpCapability GroupNonUniformClustered
        OpCapability GroupNonUniformRotateKHR OpExtension "SPV_KHR_subgroup_rotate""#;
    let operations = [
        ("OpGroupNonUniformBallotBitCount %uint %n3 Reduce %ballot", [2; 4]),
        ("OpGroupNonUniformBallotFindMSB %uint %n3 %ballot", [1; 4]),
        ("OpSelect %uint %any %n8 %n0", [8; 4]),
        ("OpGroupNonUniformBroadcast %uint %n3 %lane %n2", [2; 4]),
        ("OpGroupNonUniformShuffleXor %uint %n3 %lane %n1", [1, 0, 3, 2]),
        ("OpGroupNonUniformShuffleDown %uint %n3 %lane %n0", [0, 1, 2, 3]),
        ("OpGroupNonUniformIAdd %uint %n3 InclusiveScan %lane", [0, 1, 3, 6]),
        ("OpGroupNonUniformUMax %uint %n3 ClusteredReduce %lane %n2", [1, 1, 3, 3]),
        ("OpGroupNonUniformRotateKHR %uint %n3 %lane %n1 %n4", [1, 2, 3, 0]),
    ];
    let store = |(i, (operation, _))| {
        format!(
            "%result{i} = {operation}
            OpStore %at{i} %result{i}
            %at{} = OpInBoundsPtrAccessChain %global %at{i} %n4\n",
            i + 1usize
        )
    };
    let functions = format!(
        "%f = OpFunction %void None %signature
        %out = OpFunctionParameter %global
        %entry = OpLabel
        %lane = OpGroupIAdd %uint %n3 ExclusiveScan %n1
        %is_low = OpULessThan %bool %lane %n2
        %ballot = OpGroupNonUniformBallot %uint4 %n3 %is_low
        %any = OpGroupNonUniformAny %bool %n3 %is_low
        %at0 = OpInBoundsPtrAccessChain %global %out %lane
        {}
        OpReturn
        OpFunctionEnd",
        operations.into_iter().enumerate().map(store).collect::<String>()
    );
    let cl = Cl::new();
    let (needs, out) = (format!("OpCapability Groups {needs}"), cl.zeros::<u32>(4 * operations.len()));
    let program = build(&cl, &needs, "%bool = OpTypeBool %uint4 = OpTypeVector %uint 4", &functions);
    program.kernel("f").args(&[&out]).run_in_groups(&[4], &[4]);
    assert_eq!(out.read(), operations.map(|(_, wanted)| wanted).concat());
}

#[test]
fn float_atomics() {
    let cl = Cl::new();
    let check = |bits: u32, needs: &str, wanted: &[u32]| {
        let needs = format!(
            r#"OpCapability AtomicFloat{bits}AddEXT OpCapability AtomicFloat{bits}MinMaxEXT {needs}
            OpExtension "SPV_EXT_shader_atomic_float_add" OpExtension "SPV_EXT_shader_atomic_float_min_max""#
        );
        let declarations =
            format!("%real = OpTypeFloat {bits} %reals = OpTypePointer CrossWorkgroup %real %two = OpConstant %real 2");
        let functions = "%f = OpFunction %void None %signature
            %out = OpFunctionParameter %global
            %entry = OpLabel
            %sum = OpBitcast %reals %out
            %most = OpInBoundsPtrAccessChain %reals %sum %n1
            %old = OpAtomicFAddEXT %real %sum %n1 %n0 %two
            %less = OpAtomicFMaxEXT %real %most %n1 %n0 %old
            OpReturn
            OpFunctionEnd";
        let out = cl.zeros::<u32>(wanted.len());
        build(&cl, &needs, &declarations, functions).kernel("f").args(&[&out]).run(&[64]);
        assert_eq!(out.read(), wanted);
    };
    check(32, "", &[128f32, 126.0].map(f32::to_bits));
    if cl.has_extension("cl_khr_fp16") {
        check(16, r#"OpCapability Float16 OpExtension "SPV_EXT_shader_atomic_float16_add""#, &[0x57e0_5800]);
    }
}

#[test]
fn generic_pointers_and_variables() {
    let declarations = "%local = OpTypePointer Workgroup %uint
        %bool = OpTypeBool
        %counter = OpVariable %global CrossWorkgroup %n4
        %near = OpVariable %local Workgroup";
    let functions = "%f = OpFunction %void None %signature
        %out = OpFunctionParameter %global
        %entry = OpLabel
        %launch = OpAtomicIIncrement %uint %counter %n1 %n0
        %is_first = OpIEqual %bool %launch %n4
        %far = OpPtrCastToGeneric %generic %counter
        %close = OpPtrCastToGeneric %generic %near
        OpStore %near %n8
        %either = OpSelect %generic %is_first %far %close
        %value = OpLoad %uint %either
        %memory = OpGenericPtrMemSemantics %uint %either
        %result = OpIAdd %uint %value %memory
        OpStore %out %result
        OpReturn
        OpFunctionEnd";
    let cl = Cl::new();
    let (kernel, out) = (build(&cl, "", declarations, functions).kernel("f"), cl.zeros::<u32>(1));
    // The semantics are CrossWorkgroupMemory, and then WorkgroupMemory.
    for wanted in [0x205, 0x108] {
        kernel.args(&[&out]).run(&[1]);
        assert_eq!(out.read(), [wanted]);
    }
}

#[test]
fn clocks() {
    let needs = r#"OpCapability ShaderClockKHR OpExtension "SPV_KHR_shader_clock""#;
    let functions = "%f = OpFunction %void None %signature
        %out = OpFunctionParameter %global
        %entry = OpLabel
        %early = OpReadClockKHR %ulong %n3
        %halves = OpReadClockKHR %uint2 %n3
        %late = OpBitcast %ulong %halves
        %is_later = OpULessThanEqual %bool %early %late
        %result = OpSelect %uint %is_later %n2 %n1
        OpStore %out %result
        OpReturn
        OpFunctionEnd";
    let cl = Cl::new();
    if cl.has_extension("cl_khr_kernel_clock") {
        let out = cl.zeros::<u32>(1);
        build(&cl, needs, "%bool = OpTypeBool %uint2 = OpTypeVector %uint 2", functions)
            .kernel("f")
            .args(&[&out])
            .run(&[1]);
        assert_eq!(out.read(), [2]);
    }
}

#[test]
fn pipes() {
    let declarations = "%writer = OpTypePipe WriteOnly
        %reader = OpTypePipe ReadOnly
        %reservation = OpTypeReserveId
        %writes = OpTypeFunction %void %writer %global
        %reads = OpTypeFunction %void %reader %global";
    let functions = "%f = OpFunction %void None %writes
        %to = OpFunctionParameter %writer
        %in = OpFunctionParameter %global
        %f_entry = OpLabel
        %source = OpPtrCastToGeneric %generic %in
        %written = OpWritePipe %uint %to %source %n4 %n4
        OpReturn
        OpFunctionEnd
        %g = OpFunction %void None %reads
        %from = OpFunctionParameter %reader
        %out = OpFunctionParameter %global
        %g_entry = OpLabel
        %target = OpPtrCastToGeneric %generic %out
        %run = OpGroupReserveReadPipePackets %reservation %n2 %from %n2 %n4 %n4
        %read = OpReservedReadPipe %uint %from %run %n1 %target %n4 %n4
        OpGroupCommitReadPipe %n2 %from %run %n4 %n4
        %left = OpGetNumPipePackets %uint %from %n4 %n4
        %second = OpInBoundsPtrAccessChain %global %out %n1
        OpStore %second %left
        OpReturn
        OpFunctionEnd";
    let cl = Cl::new();
    let (program, pipe, out) =
        (build(&cl, "OpCapability Pipes", declarations, functions), pipe(&cl, 4, 8), cl.zeros::<u32>(2));
    program.kernel("f").args(&[&pipe, &cl.buffer(&[77])]).run(&[5]);
    program.kernel("g").args(&[&pipe, &out]).run(&[1]);
    assert_eq!(out.read(), [77, 3]);
}

#[test]
fn device_side_enqueue() {
    let declarations = "%queue = OpTypeQueue
        %event = OpTypeDeviceEvent
        %sizes = OpTypeArray %ulong %n3
        %range = OpTypeStruct %uint %sizes %sizes %sizes
        %bytes = OpTypePointer Generic %uchar
        %local = OpTypePointer Workgroup %uchar
        %events = OpTypePointer Generic %event
        %captured = OpTypePointer Function %global
        %captured_anywhere = OpTypePointer Generic %global
        %invoked = OpTypeFunction %void %bytes %local
        %no_events = OpConstantNull %events
        %none = OpConstant %ulong 0
        %five = OpConstant %ulong 5";
    let functions = "%block = OpFunction %void None %invoked
        %literal = OpFunctionParameter %bytes
        %scratch = OpFunctionParameter %local
        %block_entry = OpLabel
        %place = OpBitcast %captured_anywhere %literal
        %counter = OpLoad %global %place
        %old = OpAtomicIAdd %uint %counter %n1 %n0 %n3
        OpReturn
        OpFunctionEnd
        %f = OpFunction %void None %signature
        %out = OpFunctionParameter %global
        %entry = OpLabel
        %capture = OpVariable %captured Function
        OpStore %capture %out
        %anywhere = OpPtrCastToGeneric %captured_anywhere %capture
        %param = OpBitcast %bytes %anywhere
        %default = OpGetDefaultQueue %queue
        %grid = OpBuildNDRange %range %five %none %none
        %code = OpEnqueueKernel %uint %default %n0 %grid %n0 %no_events %no_events %block %param %n8 %n8 %n4
        %items = OpGetKernelLocalSizeForSubgroupCount %uint %n2 %block %param %n8 %n8
        %most = OpGetKernelMaxNumSubgroups %uint %block %param %n8 %n8
        %twice_the_limit = OpIMul %uint %items %most
        %second = OpInBoundsPtrAccessChain %global %out %n1
        OpStore %second %twice_the_limit
        OpReturn
        OpFunctionEnd";
    let cl = Cl::new();
    let (_queue, out) = (default_queue(&cl), cl.zeros::<u32>(2));
    let needs = "OpCapability DeviceEnqueue OpCapability SubgroupDispatch";
    build(&cl, needs, declarations, functions).kernel("f").args(&[&out]).run(&[2]);
    let limit: usize = cl.device_info(CL_DEVICE_MAX_WORK_GROUP_SIZE).value();
    assert_eq!(out.read(), [30, 2 * limit as u32]);
}
