// A pass within the pipeline of LLVM's AMDGPU target, which the C API cannot reach. src/machine.rs declares it.

#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/IR/Instructions.h>
#include <llvm/InitializePasses.h>
#include <llvm/PassInfo.h>
#include <llvm/PassRegistry.h>
#include <llvm/Target/RegisterTargetPassConfigCallback.h>

using namespace llvm;

namespace {

// LLVM 22's structurizer hoists what costs nothing out of a block that passes it straight to a phi. Unless that block
// is a plain `else`, the value then replaces others on their paths. An empty block before the phi keeps it in place.
struct KeepPhiValuesInPlace : FunctionPass {
  static inline char ID;
  KeepPhiValuesInPlace() : FunctionPass(ID) {}

  StringRef getPassName() const override { return "Keep phis' values in place"; }

  bool runOnFunction(Function &function) override {
    bool changed = false;
    for (BasicBlock &block : function) {
      auto takes_own_value = [&](PHINode &phi) {
        auto *value = dyn_cast<Instruction>(phi.getIncomingValueForBlock(&block));
        return value && value->getParent() == &block && !isa<PHINode>(value);
      };
      if (BasicBlock *next = block.getSingleSuccessor(); next && any_of(next->phis(), takes_own_value)) {
        block.splitBasicBlock(block.getTerminator());
        changed = true;
      }
    }
    return changed;
  }
};

} // namespace

extern "C" void trefoil_shield_structurizer() {
  initializeUnifyLoopExitsLegacyPassPass(*PassRegistry::getPassRegistry());
  static RegisterTargetPassConfigCallback callback([](TargetMachine &, PassManagerBase &, TargetPassConfig *passes) {
    const PassInfo *previous = PassRegistry::getPassRegistry()->getPassInfo(StringRef("unify-loop-exits"));
    passes->insertPass(previous->getTypeInfo(), new KeepPhiValuesInPlace);
  });
}
