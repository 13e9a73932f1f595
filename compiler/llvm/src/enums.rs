//! LLVM's enumerations, under Rust's names.

use llvm_sys::{
    LLVMAtomicOrdering, LLVMAtomicRMWBinOp, LLVMIntPredicate, LLVMLinkage, LLVMOpcode, LLVMRealPredicate, LLVMValueKind,
};

macro_rules! mirror {
    ($(#[$doc:meta])* $name:ident: $raw:ident { $($variant:ident = $raw_variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($variant,)*
        }

        impl From<$name> for $raw {
            fn from(value: $name) -> Self {
                match value {
                    $($name::$variant => $raw::$raw_variant,)*
                }
            }
        }

        impl $name {
            /// `None` for what OpenCL never produces.
            pub(crate) fn from_raw(raw: $raw) -> Option<Self> {
                $(if raw == $raw::$raw_variant {
                    return Some(Self::$variant);
                })*
                None
            }
        }
    };
}

mirror! {
    /// What an instruction or a constant expression does.
    Opcode: LLVMOpcode {
        Ret = LLVMRet, Br = LLVMBr, Switch = LLVMSwitch, Unreachable = LLVMUnreachable, FNeg = LLVMFNeg, Add = LLVMAdd,
        FAdd = LLVMFAdd, Sub = LLVMSub, FSub = LLVMFSub, Mul = LLVMMul, FMul = LLVMFMul, UDiv = LLVMUDiv,
        SDiv = LLVMSDiv, FDiv = LLVMFDiv, URem = LLVMURem, SRem = LLVMSRem, FRem = LLVMFRem, Shl = LLVMShl,
        LShr = LLVMLShr, AShr = LLVMAShr, And = LLVMAnd, Or = LLVMOr, Xor = LLVMXor, Alloca = LLVMAlloca,
        Load = LLVMLoad, Store = LLVMStore, GetElementPtr = LLVMGetElementPtr, Trunc = LLVMTrunc, ZExt = LLVMZExt,
        SExt = LLVMSExt, FPToUI = LLVMFPToUI, FPToSI = LLVMFPToSI, UIToFP = LLVMUIToFP, SIToFP = LLVMSIToFP,
        FPTrunc = LLVMFPTrunc, FPExt = LLVMFPExt, PtrToInt = LLVMPtrToInt, PtrToAddr = LLVMPtrToAddr,
        IntToPtr = LLVMIntToPtr, BitCast = LLVMBitCast, AddrSpaceCast = LLVMAddrSpaceCast, ICmp = LLVMICmp,
        FCmp = LLVMFCmp, Call = LLVMCall, Select = LLVMSelect, ExtractElement = LLVMExtractElement,
        InsertElement = LLVMInsertElement, ShuffleVector = LLVMShuffleVector, ExtractValue = LLVMExtractValue,
        InsertValue = LLVMInsertValue, Freeze = LLVMFreeze, Fence = LLVMFence, AtomicCmpXchg = LLVMAtomicCmpXchg,
        AtomicRMW = LLVMAtomicRMW, IndirectBr = LLVMIndirectBr, VAArg = LLVMVAArg, Phi = LLVMPHI,
    }
}

mirror! {
    /// What a value is.
    ValueKind: LLVMValueKind {
        Argument = LLVMArgumentValueKind, Block = LLVMBasicBlockValueKind, Function = LLVMFunctionValueKind,
        Alias = LLVMGlobalAliasValueKind, Global = LLVMGlobalVariableValueKind, Expression = LLVMConstantExprValueKind,
        Array = LLVMConstantArrayValueKind, Struct = LLVMConstantStructValueKind, Vector = LLVMConstantVectorValueKind,
        Undef = LLVMUndefValueValueKind, Poison = LLVMPoisonValueKind, Zero = LLVMConstantAggregateZeroValueKind,
        DataArray = LLVMConstantDataArrayValueKind, DataVector = LLVMConstantDataVectorValueKind,
        Int = LLVMConstantIntValueKind, Float = LLVMConstantFPValueKind, Null = LLVMConstantPointerNullValueKind,
        TargetNone = LLVMConstantTargetNoneValueKind, Metadata = LLVMMetadataAsValueValueKind,
        InlineAsm = LLVMInlineAsmValueKind, Instruction = LLVMInstructionValueKind,
        TokenNone = LLVMConstantTokenNoneValueKind,
    }
}

mirror! {
    /// The condition of an `icmp`.
    IntPredicate: LLVMIntPredicate {
        Eq = LLVMIntEQ, Ne = LLVMIntNE, Ugt = LLVMIntUGT, Uge = LLVMIntUGE, Ult = LLVMIntULT, Ule = LLVMIntULE,
        Sgt = LLVMIntSGT, Sge = LLVMIntSGE, Slt = LLVMIntSLT, Sle = LLVMIntSLE,
    }
}

mirror! {
    /// The condition of an `fcmp`.
    FloatPredicate: LLVMRealPredicate {
        False = LLVMRealPredicateFalse, True = LLVMRealPredicateTrue, Oeq = LLVMRealOEQ, Ogt = LLVMRealOGT,
        Oge = LLVMRealOGE, Olt = LLVMRealOLT, Ole = LLVMRealOLE, One = LLVMRealONE, Ord = LLVMRealORD,
        Uno = LLVMRealUNO, Ueq = LLVMRealUEQ, Ugt = LLVMRealUGT, Uge = LLVMRealUGE, Ult = LLVMRealULT,
        Ule = LLVMRealULE, Une = LLVMRealUNE,
    }
}

mirror! {
    /// The ordering of an atomic access.
    Ordering: LLVMAtomicOrdering {
        NotAtomic = LLVMAtomicOrderingNotAtomic, Unordered = LLVMAtomicOrderingUnordered,
        Monotonic = LLVMAtomicOrderingMonotonic, Acquire = LLVMAtomicOrderingAcquire,
        Release = LLVMAtomicOrderingRelease, AcquireRelease = LLVMAtomicOrderingAcquireRelease,
        SequentiallyConsistent = LLVMAtomicOrderingSequentiallyConsistent,
    }
}

mirror! {
    /// The operation of an `atomicrmw`.
    AtomicOp: LLVMAtomicRMWBinOp {
        Xchg = LLVMAtomicRMWBinOpXchg, Add = LLVMAtomicRMWBinOpAdd, Sub = LLVMAtomicRMWBinOpSub,
        And = LLVMAtomicRMWBinOpAnd, Nand = LLVMAtomicRMWBinOpNand, Or = LLVMAtomicRMWBinOpOr,
        Xor = LLVMAtomicRMWBinOpXor, Max = LLVMAtomicRMWBinOpMax, Min = LLVMAtomicRMWBinOpMin,
        UMax = LLVMAtomicRMWBinOpUMax, UMin = LLVMAtomicRMWBinOpUMin, FAdd = LLVMAtomicRMWBinOpFAdd,
        FSub = LLVMAtomicRMWBinOpFSub, FMax = LLVMAtomicRMWBinOpFMax, FMin = LLVMAtomicRMWBinOpFMin,
    }
}

mirror! {
    /// How a function or a variable links.
    Linkage: LLVMLinkage {
        External = LLVMExternalLinkage, AvailableExternally = LLVMAvailableExternallyLinkage,
        LinkOnceAny = LLVMLinkOnceAnyLinkage, LinkOnceODR = LLVMLinkOnceODRLinkage, WeakAny = LLVMWeakAnyLinkage,
        WeakODR = LLVMWeakODRLinkage, Appending = LLVMAppendingLinkage, Internal = LLVMInternalLinkage,
        Private = LLVMPrivateLinkage, ExternalWeak = LLVMExternalWeakLinkage, Common = LLVMCommonLinkage,
    }
}

bitflags::bitflags! {
    /// What a floating-point instruction may assume or change. The bits are the C API's.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FastMath: u32 {
        const REASSOCIATE = 1;
        const NO_NANS = 2;
        const NO_INFINITIES = 4;
        const NO_SIGNED_ZEROS = 8;
        const RECIPROCAL = 16;
        const CONTRACT = 32;
        const APPROXIMATE = 64;
    }
}

bitflags::bitflags! {
    /// The promises of a `getelementptr`. The bits are the C API's.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct GepFlags: u32 {
        const IN_BOUNDS = 1;
        const NO_SIGNED_WRAP = 2;
        const NO_UNSIGNED_WRAP = 4;
    }
}
