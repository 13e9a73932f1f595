//! Programs from SPIR-V. Each test gives the parts of a module with one kernel, `f(global uint *out)`.

use spirv_tools::assembler::{self, Assembler, AssemblerOptions};
use trefoil_tests::*;

/// `body` computes `%result` from the global id `%id`, and the kernel stores it at `out[id]`.
#[derive(Default)]
struct Parts<'a> {
    /// More capabilities, then extensions.
    header: &'a str,
    modes: &'a str,
    decorations: &'a str,
    declarations: &'a str,
    variables: &'a str,
    body: &'a str,
}

impl Parts<'_> {
    fn words(&self) -> Vec<u32> {
        let Self { header, modes, decorations, declarations, variables, body } = self;
        let text = format!(
            r#"OpCapability Addresses
            OpCapability Kernel
            OpCapability Int8
            OpCapability Int64
            {header}
            %std = OpExtInstImport "OpenCL.std"
            OpMemoryModel Physical64 OpenCL
            OpEntryPoint Kernel %f "f" %global_id
            {modes}
            {decorations}
            OpDecorate %global_id BuiltIn GlobalInvocationId
            %void = OpTypeVoid
            %bool = OpTypeBool
            %uchar = OpTypeInt 8 0
            %uint = OpTypeInt 32 0
            %ulong = OpTypeInt 64 0
            %float = OpTypeFloat 32
            %ulong3 = OpTypeVector %ulong 3
            %input = OpTypePointer Input %ulong3
            %global = OpTypePointer CrossWorkgroup %uint
            %signature = OpTypeFunction %void %global
            %zero = OpConstant %uint 0
            %one = OpConstant %uint 1
            %global_id = OpVariable %input Input
            {declarations}
            %f = OpFunction %void None %signature
            %out = OpFunctionParameter %global
            %entry = OpLabel
            {variables}
            %ids = OpLoad %ulong3 %global_id
            %index = OpCompositeExtract %ulong %ids 0
            %id = OpUConvert %uint %index
            {body}
            %place = OpInBoundsPtrAccessChain %global %out %index
            OpStore %place %result
            OpReturn
            OpFunctionEnd"#
        );
        let assembler = assembler::create(Some(spirv_tools::TargetEnv::Universal_1_0));
        assembler.assemble(&text, AssemblerOptions::default()).unwrap().as_words().to_vec()
    }

    fn results(&self) -> Vec<u32> {
        let cl = Cl::new();
        results(&cl, &program(&cl, &self.words()))
    }
}

fn program(cl: &Cl, words: &[u32]) -> Program {
    cl.program_from_il(bytemuck::cast_slice(words)).unwrap()
}

fn results(cl: &Cl, program: &Program) -> Vec<u32> {
    program.try_build("").unwrap();
    let out = cl.zeros(8);
    program.kernel("f").args(&[&out]).run_in_groups(&[8], &[4]);
    out.read()
}

const SQUARE: &str = "%result = OpIMul %uint %id %id";
const SQUARES: [u32; 8] = [0, 1, 4, 9, 16, 25, 36, 49];

#[test]
fn every_advertised_version_runs() {
    let cl = Cl::new();
    let mut words = Parts { body: SQUARE, ..Parts::default() }.words();
    let advertised = cl.device_info(CL_DEVICE_IL_VERSION).text();
    for minor in 0..=6 {
        assert!(advertised.contains(&format!("SPIR-V_1.{minor}")));
        words[1] = 0x10000 | (minor << 8);
        assert_eq!(results(&cl, &program(&cl, &words)), SQUARES);
    }
}

#[test]
fn a_module_of_the_other_byte_order_runs() {
    let cl = Cl::new();
    let words: Vec<u32> = Parts { body: SQUARE, ..Parts::default() }.words().into_iter().map(u32::swap_bytes).collect();
    assert_eq!(results(&cl, &program(&cl, &words)), SQUARES);
}

#[test]
fn its_binary_runs() {
    let cl = Cl::new();
    let first = program(&cl, &Parts { body: SQUARE, ..Parts::default() }.words());
    first.try_build("").unwrap();
    assert_eq!(results(&cl, &cl.program_from_binary(&first.binary()).unwrap()), SQUARES);
}

#[test]
fn a_loop_carries_values_through_phis() {
    let body = "OpBranch %head
        %head = OpLabel
        %i = OpPhi %uint %zero %entry %next %turn
        %result = OpPhi %uint %zero %entry %sum %turn
        %more = OpULessThan %bool %i %id
        OpBranchConditional %more %turn %done
        %turn = OpLabel
        %next = OpIAdd %uint %i %one
        %sum = OpIAdd %uint %result %next
        OpBranch %head
        %done = OpLabel";
    assert_eq!(Parts { body, ..Parts::default() }.results(), [0, 1, 3, 6, 10, 15, 21, 28]);
}

#[test]
fn extended_instructions_and_conversions_keep_their_signs_and_modes() {
    let parts = Parts {
        decorations: "OpDecorate %rounded FPRoundingMode RTP",
        declarations: "%minus_two = OpConstant %uint 0xfffffffe",
        body: "%x = OpConvertUToF %float %id
            %quarter = OpExtInst %float %std ldexp %x %minus_two
            %rounded = OpConvertFToU %uint %quarter
            %result = OpExtInst %uint %std s_max %rounded %minus_two",
        ..Parts::default()
    };
    assert_eq!(parts.results(), [0, 1, 1, 1, 1, 2, 2, 2]);
}

#[test]
fn a_packed_struct_has_no_padding() {
    let parts = Parts {
        decorations: "OpDecorate %pair CPacked",
        declarations: "%pair = OpTypeStruct %uchar %uint
            %pair_pointer = OpTypePointer Function %pair
            %member_pointer = OpTypePointer Function %uint",
        variables: "%variable = OpVariable %pair_pointer Function",
        body: "%member = OpPtrAccessChain %member_pointer %variable %zero %one
            %start = OpConvertPtrToU %uint %variable
            %end = OpConvertPtrToU %uint %member
            %result = OpISub %uint %end %start",
        ..Parts::default()
    };
    assert_eq!(parts.results(), [1; 8]);
}

#[test]
fn a_group_shares_local_memory_across_barriers() {
    let cl = Cl::new();
    let parts = Parts {
        modes: "OpExecutionMode %f LocalSize 4 1 1",
        declarations: "%local = OpTypePointer Workgroup %uint
            %total = OpVariable %local Workgroup
            %group = OpConstant %uint 2
            %local_fence = OpConstant %uint 0x110",
        body: "OpAtomicStore %total %group %zero %zero
            OpControlBarrier %group %group %local_fence
            %before = OpAtomicIAdd %uint %total %group %zero %id
            OpControlBarrier %group %group %local_fence
            %result = OpLoad %uint %total",
        ..Parts::default()
    };
    let program = program(&cl, &parts.words());
    assert_eq!(results(&cl, &program), [6, 6, 6, 6, 22, 22, 22, 22]);
    assert_eq!(program.kernel("f").group_info(CL_KERNEL_COMPILE_WORK_GROUP_SIZE).value::<[usize; 3]>(), [4, 1, 1]);
}

#[test]
fn specialisation_constants_have_their_default_or_the_value_that_was_set() {
    let cl = Cl::new();
    let parts = Parts {
        decorations: "OpDecorate %base SpecId 7",
        declarations: "%base = OpSpecConstant %uint 10
            %twice = OpSpecConstantOp %uint IAdd %base %base",
        body: "%result = OpIAdd %uint %twice %id",
        ..Parts::default()
    };
    assert_eq!(parts.results()[3], 23);

    let program = program(&cl, &parts.words());
    let set = |id, size| call!(clSetProgramSpecializationConstant(program.raw(), id, size, [50u32].as_ptr().cast()));
    assert_eq!([set(8, 4), set(7, 2), set(7, 4)], [CL_INVALID_SPEC_ID, CL_INVALID_VALUE, CL_SUCCESS]);
    assert_eq!(results(&cl, &program)[3], 103);
}

#[test]
fn even_named_parameters_are_not_described() {
    let cl = Cl::new();
    let parts = Parts { decorations: "OpName %out \"squares\"", body: SQUARE, ..Parts::default() };
    let program = program(&cl, &parts.words());
    program.try_build("-cl-kernel-arg-info").unwrap();
    assert_eq!(program.kernel("f").arg_info(0, CL_KERNEL_ARG_NAME).code(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
}

#[test]
fn bit_fields_and_packed_dot_products_work() {
    let parts = Parts {
        header: r#"OpCapability BitInstructions
            OpCapability DotProduct
            OpCapability DotProductInput4x8BitPacked
            OpExtension "SPV_KHR_bit_instructions"
            OpExtension "SPV_KHR_integer_dot_product""#,
        declarations: "%eight = OpConstant %uint 8
            %weights = OpConstant %uint 0xff05",
        body: "%twice = OpBitFieldInsert %uint %id %id %eight %eight
            %result = OpSDot %uint %twice %weights PackedVectorFormat4x8Bit",
        ..Parts::default()
    };
    assert_eq!(parts.results(), [0, 4, 8, 12, 16, 20, 24, 28]);
}

#[test]
fn a_dot_product_may_have_any_width() {
    let parts = Parts {
        header: r#"OpCapability Int16
            OpCapability DotProduct
            OpCapability DotProductInput4x8BitPacked
            OpExtension "SPV_KHR_integer_dot_product""#,
        declarations: "%ushort = OpTypeInt 16 0
            %weights = OpConstant %uint 0xfe
            %half_width = OpConstant %ulong 32
            %nearly_all = OpConstant %ushort 65000",
        body: "%wide = OpSDot %ulong %id %weights PackedVectorFormat4x8Bit
            %shifted = OpShiftRightLogical %ulong %wide %half_width
            %sign = OpUConvert %uint %shifted
            %narrow = OpUDotAccSat %ushort %id %weights %nearly_all PackedVectorFormat4x8Bit
            %sum = OpUConvert %uint %narrow
            %result = OpIAdd %uint %sum %sign",
        ..Parts::default()
    };
    assert_eq!(parts.results(), [65000, 65253, 65507, 65534, 65534, 65534, 65534, 65534]);
}

#[test]
fn a_clock_never_runs_backwards() {
    let parts = Parts {
        header: "OpCapability ShaderClockKHR\nOpExtension \"SPV_KHR_shader_clock\"",
        declarations: "%sub_group = OpConstant %uint 3
            %uint2 = OpTypeVector %uint 2",
        body: "%before = OpReadClockKHR %ulong %sub_group
            %halves = OpReadClockKHR %uint2 %sub_group
            %after = OpBitcast %ulong %halves
            %in_order = OpULessThanEqual %bool %before %after
            %result = OpSelect %uint %in_order %one %zero",
        ..Parts::default()
    };
    if Cl::new().has_extension("cl_khr_kernel_clock") {
        assert_eq!(parts.results(), [1; 8]);
    }
}

#[test]
fn faulty_debug_information_and_repeated_decorations_do_no_harm() {
    let parts = Parts {
        header: r#"OpExtension "SPV_KHR_no_integer_wrap_decoration"
            %debug = OpExtInstImport "OpenCL.DebugInfo.100""#,
        decorations: "OpDecorate %result NoSignedWrap\nOpDecorate %result NoSignedWrap",
        declarations: "%about = OpExtInst %void %debug DebugTypeVector %nothing 2",
        body: SQUARE,
        ..Parts::default()
    };
    assert_eq!(parts.results(), SQUARES);
}

#[test]
fn an_invalid_module_fails_to_build_with_a_reason() {
    let cl = Cl::new();
    let words = Parts { body: "%result = OpFAdd %uint %id %id", ..Parts::default() }.words();
    let failure = program(&cl, &words).try_build("").unwrap_err();
    assert_eq!(failure.code, CL_BUILD_PROGRAM_FAILURE);
    assert!(failure.log.contains("invalid SPIR-V") && failure.log.contains("FAdd"), "{failure:?}");
}

#[test]
fn damaged_modules_build_or_are_refused_without_a_crash() {
    let cl = Cl::new();
    let whole = Parts { body: SQUARE, ..Parts::default() }.words();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let mut words = whole.clone();
        words[random.usize(..whole.len())] ^= 1 << random.u32(..20);
        match cl.program_from_il(bytemuck::cast_slice(&words)).map(|program| program.try_build("")) {
            Ok(Ok(())) => {}
            Ok(Err(failure)) => {
                assert!(failure.log.contains("SPIR-V") || failure.log.contains("defined"), "{failure:?}")
            }
            Err(code) => assert_eq!(code, CL_INVALID_VALUE),
        }
    }
}

#[test]
fn a_built_in_variable_may_be_in_constant_memory() {
    let parts = Parts {
        decorations: "OpDecorate %sizes BuiltIn GlobalSize",
        declarations: "%constant = OpTypePointer UniformConstant %ulong3
            %sizes = OpVariable %constant UniformConstant",
        body: "%loaded = OpLoad %ulong3 %sizes
            %size = OpCompositeExtract %ulong %loaded 0
            %result = OpUConvert %uint %size",
        ..Parts::default()
    };
    let results = parts.results();
    assert_eq!(results, vec![results.len() as u32; results.len()]);
}
