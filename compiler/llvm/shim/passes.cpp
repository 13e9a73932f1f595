// LLVM's pass manager, with what its passes need to know of a GPU. src/passes.rs declares it.

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetTransformInfoImpl.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>

using namespace llvm;

namespace {

enum Space : unsigned { Private, Global, Constant, Local, Generic };

// LLVM's `noalias` would also promise that a barrier leaves the memory alone, which other work-items need not do.
struct Aliases : AAResultBase {
  Aliases() {}

  static bool isDistinct(const Argument *argument) {
    return argument->getParent()->getAttributes().hasParamAttr(argument->getArgNo(), "trefoil-distinct");
  }

  static bool areApart(const Value *a, const Value *b) {
    auto *first = dyn_cast<Argument>(a), *second = dyn_cast<Argument>(b);
    return first && second && first != second && (isDistinct(first) || isDistinct(second));
  }

  static unsigned spaceOf(const MemoryLocation &location) { return location.Ptr->getType()->getPointerAddressSpace(); }

  AliasResult alias(const MemoryLocation &a, const MemoryLocation &b, AAQueryInfo &, const Instruction *) {
    unsigned first = spaceOf(a), second = spaceOf(b);
    bool apart = (first != second && first != Generic && second != Generic) ||
                 areApart(getUnderlyingObject(a.Ptr, 12), getUnderlyingObject(b.Ptr, 12));
    return apart ? AliasResult::NoAlias : AliasResult::MayAlias;
  }

  ModRefInfo getModRefInfoMask(const MemoryLocation &location, AAQueryInfo &, bool) {
    return spaceOf(location) == Constant ? ModRefInfo::NoModRef : ModRefInfo::ModRef;
  }

  bool invalidate(Function &, const PreservedAnalyses &, FunctionAnalysisManager::Invalidator &) { return false; }
};

struct AliasesAnalysis : AnalysisInfoMixin<AliasesAnalysis> {
  using Result = Aliases;
  static inline AnalysisKey Key;
  Result run(Function &, FunctionAnalysisManager &) { return {}; }
};

struct Tuning {
  unsigned unroll, unroll_local, unroll_private, unroll_partly, access_size, barrier_size, wide_spaces;
};

struct Gpu : TargetTransformInfoImplCRTPBase<Gpu> {
  Tuning tuning;

  Gpu(const DataLayout &layout, Tuning tuning) : TargetTransformInfoImplCRTPBase(layout), tuning(tuning) {}

  bool hasBranchDivergence(const Function *) const override { return true; }
  unsigned getFlatAddressSpace() const override { return Generic; }
  bool isValidAddrSpaceCast(unsigned from, unsigned to) const override { return from == Generic || to == Generic; }
  unsigned getLoadStoreVecRegBitWidth(unsigned space) const override { return tuning.wide_spaces >> space & 1 ? 128 : 8; }
  TTI::PopcntSupportKind getPopcntSupport(unsigned) const override { return TTI::PSK_FastHardware; }

  void getPeelingPreferences(Loop *, ScalarEvolution &, TTI::PeelingPreferences &preferences) const override {
    preferences.AllowPeeling = false;
  }

  unsigned deviceSize(const Instruction &instruction) const {
    auto *call = dyn_cast<CallInst>(&instruction);
    if (call && call->isConvergent() && call->mayWriteToMemory())
      return std::max(1u, tuning.barrier_size);
    const Value *address = getLoadStorePointerOperand(&instruction);
    bool is_private = address && address->getType()->getPointerAddressSpace() == Private;
    return instruction.mayReadOrWriteMemory() && !is_private ? std::max(1u, tuning.access_size) : 1;
  }

  void getUnrollingPreferences(Loop *loop, ScalarEvolution &, TTI::UnrollingPreferences &preferences,
                               OptimizationRemarkEmitter *) const override {
    uint64_t threshold = tuning.unroll, size = 0, device_size = 0;
    for (BasicBlock *block : loop->blocks())
      for (Instruction &instruction : *block) {
        size += 1;
        device_size += deviceSize(instruction);
        auto *address = dyn_cast<GetElementPtrInst>(&instruction);
        if (!address || all_of(address->indices(), [&](Value *index) { return loop->isLoopInvariant(index); }))
          continue;
        if (address->getAddressSpace() == Local)
          threshold = std::max<uint64_t>(threshold, tuning.unroll_local);
        auto *array = dyn_cast<AllocaInst>(getUnderlyingObject(address));
        // A larger array would not fit the registers anyway.
        if (array && array->getAllocationSize(DL).value_or(TypeSize::getZero()) <= 1024)
          threshold = std::max<uint64_t>(threshold, tuning.unroll_private);
      }
    preferences.Threshold = threshold * size / device_size;
    preferences.MaxPercentThresholdBoost = 100;
    preferences.UpperBound = true;
    preferences.PartialThreshold = tuning.unroll_partly * size / device_size;
    preferences.Partial = preferences.Runtime = tuning.unroll_partly != 0;
    preferences.MaxCount = preferences.DefaultUnrollRuntimeCount = 4;
  }
};

// A built-in's name is not the C library's function of that name.
const TargetLibraryInfoImpl &noLibrary() {
  static const TargetLibraryInfoImpl library = [] {
    TargetLibraryInfoImpl library{Triple("spir64")};
    library.disableAllFunctions();
    return library;
  }();
  return library;
}

} // namespace

extern "C" LLVMErrorRef trefoil_run_passes(Function **subjects, size_t count, const char *pipeline,
                                           const Tuning *tuning) {
  PassBuilder builder;
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager graphs;
  ModuleAnalysisManager modules;
  functions.registerPass([] { return TargetLibraryAnalysis(noLibrary()); });
  functions.registerPass([] { return AliasesAnalysis(); });
  functions.registerPass([] {
    AAManager aliases;
    aliases.registerFunctionAnalysis<AliasesAnalysis>();
    aliases.registerFunctionAnalysis<BasicAA>();
    return aliases;
  });
  functions.registerPass([&] {
    return TargetIRAnalysis([tuning](const Function &function) {
      return TargetTransformInfo(std::make_unique<Gpu>(function.getDataLayout(), *tuning));
    });
  });
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(graphs);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, graphs, modules);

  FunctionPassManager passes;
  if (Error error = builder.parsePassPipeline(passes, pipeline))
    return wrap(std::move(error));
  for (Function *subject : ArrayRef(subjects, count)) {
    passes.run(*subject, functions);
    functions.clear(*subject, subject->getName());
  }
  return nullptr;
}

// Reports each block that is in a loop: how often it runs (0 if that is unknown), and whether it can leave the loop.
extern "C" void trefoil_loop_blocks(Function *function, void *state,
                                    void (*report)(void *, BasicBlock *, uint64_t, bool)) {
  DominatorTree dominators(*function);
  LoopInfo loops(dominators);
  ReversePostOrderTraversal<Function *> order(function);
  bool irreducible = containsIrreducibleCFG<BasicBlock *>(order, loops);
  TargetLibraryInfo library(noLibrary());
  AssumptionCache assumptions(*function);
  ScalarEvolution evolution(*function, library, assumptions, dominators, loops);
  for (BasicBlock *block : order) {
    Loop *innermost = loops.getLoopFor(block);
    uint64_t runs = !irreducible;
    for (Loop *loop = innermost; loop; loop = loop->getParentLoop()) {
      // A bound that only the counter's type gives says nothing.
      uint64_t trips = evolution.getSmallConstantMaxTripCount(loop);
      runs = SaturatingMultiply(runs, trips <= 1 << 14 ? trips : evolution.getSmallConstantTripCount(loop));
    }
    if (innermost || irreducible)
      report(state, block, runs, !innermost || innermost->isLoopExiting(block));
  }
}

template <bool Post> static void reportTree(Function &function, void *state, void (*report)(void *, BasicBlock *, BasicBlock *)) {
  DominatorTreeBase<BasicBlock, Post> tree;
  tree.recalculate(function);
  for (BasicBlock &block : function)
    if (auto *node = tree.getNode(&block); node && node->getIDom() && node->getIDom()->getBlock())
      report(state, &block, node->getIDom()->getBlock());
}

// Reports each block that has an immediate dominator or post-dominator, and that one.
extern "C" void trefoil_dominators(Function *function, bool post, void *state,
                                   void (*report)(void *, BasicBlock *, BasicBlock *)) {
  (post ? reportTree<true> : reportTree<false>)(*function, state, report);
}
