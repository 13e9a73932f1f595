// The few operations on IR that LLVM's C API lacks. src/shim.rs declares them.

#include <llvm-c/Core.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

static const char *view(StringRef text, size_t *length) {
  *length = text.size();
  return text.data();
}

extern "C" {

const char *trefoil_intrinsic_name(unsigned id, size_t *length) { return view(Intrinsic::getBaseName(id), length); }

const char *trefoil_sync_scope_name(LLVMContext *context, unsigned id, size_t *length) {
  return view(context->getSyncScopeName(id).value_or(""), length);
}

unsigned trefoil_operand_number(Use *use) { return use->getOperandNo(); }

const char *trefoil_constant_data(Value *value, size_t *length) {
  return view(cast<ConstantDataSequential>(value)->getRawDataValues(), length);
}

// LLVMSetFastMathFlags can only add flags.
void trefoil_replace_fast_math(Value *instruction, unsigned flags) {
  cast<Instruction>(instruction)->copyFastMathFlags(FastMathFlags());
  LLVMSetFastMathFlags(wrap(instruction), flags);
}

Value *trefoil_metadata(Value *value, unsigned kind) {
  auto *instruction = dyn_cast<Instruction>(value);
  MDNode *node = instruction ? instruction->getMetadata(kind) : cast<GlobalObject>(value)->getMetadata(kind);
  return node ? MetadataAsValue::get(value->getContext(), node) : nullptr;
}

// Word `index` of an integer's or a float's bits.
uint64_t trefoil_constant_word(Value *value, unsigned index) {
  auto *integer = dyn_cast<ConstantInt>(value);
  APInt bits = integer ? integer->getValue() : cast<ConstantFP>(value)->getValueAPF().bitcastToAPInt();
  return index < bits.getNumWords() ? bits.getRawData()[index] : 0;
}

bool trefoil_gep_offset(Module *module, Value *gep, int64_t *constant, void *terms,
                        void (*add_term)(void *, Value *, int64_t)) {
  const DataLayout &layout = module->getDataLayout();
  unsigned bits = layout.getIndexTypeSizeInBits(gep->getType());
  SmallMapVector<Value *, APInt, 4> variables;
  APInt offset(bits, 0);
  if (!cast<GEPOperator>(gep)->collectOffset(layout, bits, variables, offset))
    return false;
  *constant = offset.getSExtValue();
  for (auto &[index, stride] : variables)
    add_term(terms, index, stride.getSExtValue());
  return true;
}

void trefoil_known_bits(Module *module, Value *value, uint64_t *zeros, uint64_t *ones) {
  KnownBits known = computeKnownBits(value, module->getDataLayout());
  *zeros = known.Zero.zextOrTrunc(64).getZExtValue();
  *ones = known.One.zextOrTrunc(64).getZExtValue();
}

Value *trefoil_fold_load(Module *module, Value *constant, Type *type, uint64_t offset) {
  return ConstantFoldLoadFromConst(cast<Constant>(constant), type, APInt(64, offset), module->getDataLayout());
}

void trefoil_expand_constant_users(Value *constant) { convertUsersOfConstantsToInstructions({cast<Constant>(constant)}); }

void trefoil_remove_dead_constant_users(Value *constant) { cast<Constant>(constant)->removeDeadConstantUsers(); }

bool trefoil_materialize(Value *global) { return !errorToBool(cast<GlobalValue>(global)->materialize()); }

bool trefoil_inline_call(Value *call) {
  InlineFunctionInfo info;
  return InlineFunction(*cast<CallBase>(call), info).isSuccess();
}

Value *trefoil_clone_function(Value *function) {
  ValueToValueMapTy map;
  return CloneFunction(cast<Function>(function), map);
}

void trefoil_delete_body(Value *function) { cast<Function>(function)->deleteBody(); }

void trefoil_move_body(Value *from, Value *to) { cast<Function>(to)->splice(cast<Function>(to)->end(), cast<Function>(from)); }

void trefoil_mutate_type(Value *value, Type *type) { value->mutateType(type); }

BasicBlock *trefoil_split_block(Value *first) {
  auto *instruction = cast<Instruction>(first);
  return instruction->getParent()->splitBasicBlock(instruction);
}

void trefoil_set_incoming_block(Value *phi, unsigned index, BasicBlock *block) {
  cast<PHINode>(phi)->setIncomingBlock(index, block);
}

void trefoil_remove_incoming(Value *phi, unsigned index) { cast<PHINode>(phi)->removeIncomingValue(index, false); }
}
