#include "compiler/llvm/call_copier.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace {

class Copier {
    CallBase &call;
    Function &caller = *call.getFunction(), &callee = *call.getCalledFunction();
    DenseMap<const Value *, Value *> copies;
    DenseMap<const MDNode *, MDNode *> inlined_sites;
    DILocation *site = nullptr;
    Instruction *last_variable = nullptr; // of the copy, which keeps their order
    SmallVector<Instruction *> added;

    // The line tables keep the callee's line, under the call's.
    DebugLoc relocate(const DILocation *location) {
        if (!location || !site)
            return call.getDebugLoc();
        return DILocation::get(call.getContext(), location->getLine(), location->getColumn(), location->getScope(),
                               DebugLoc::appendInlinedAt(location, site, call.getContext(), inlined_sites));
    }

    // A struct that is passed by value arrives as a pointer to the caller's own.
    Value *pass(unsigned index) {
        Value *argument = call.getArgOperand(index);
        Type *type = call.getParamByValType(index);
        if (!type)
            return argument;
        const DataLayout &layout = caller.getDataLayout();
        auto *copy = new AllocaInst(type, argument->getType()->getPointerAddressSpace(), nullptr,
                                    std::max(callee.getParamAlign(index).valueOrOne(), layout.getPrefTypeAlign(type)),
                                    argument->getName(), caller.getEntryBlock().begin());
        IRBuilder<>(&call).CreateMemCpy(copy, copy->getAlign(), argument, Align(1), layout.getTypeStoreSize(type));
        return copy;
    }

    // Only variables keep their names, which messages use.
    void copy_instruction(const Instruction &original, BasicBlock *block, BasicBlock::iterator before) {
        Instruction *copy = original.clone();
        copies[&original] = copy;
        if (isa<AllocaInst>(original)) {
            copy->insertInto(&caller.getEntryBlock(),
                             last_variable ? std::next(last_variable->getIterator()) : caller.getEntryBlock().begin());
            last_variable = copy;
            copy->setName(original.getName() + ".i");
            return;
        }
        copy->insertInto(block, before);
        copy->setDebugLoc(relocate(original.getDebugLoc()));
        updateLoopMetadataDebugLocations(*copy, [&](Metadata *item) -> Metadata * {
            return isa_and_nonnull<DILocation>(item) ? relocate(cast<DILocation>(item)).get() : item;
        });
        added.push_back(copy);
    }

    Value *copy_of(Value *value) const {
        return isa<Constant>(value) ? value : copies.lookup_or(value, value);
    }

    void refer_to_copies() {
        for (Instruction *instruction : added) {
            for (Use &operand : instruction->operands())
                operand.set(copy_of(operand));
            if (auto *phi = dyn_cast<PHINode>(instruction))
                for (unsigned i = 0; i < phi->getNumIncomingValues(); i++)
                    phi->setIncomingBlock(i, cast<BasicBlock>(copy_of(phi->getIncomingBlock(i))));
        }
    }

    // This needs no split of the caller's block, which may be long.
    Value *copy_straight_code(const ReturnInst &end) {
        for (const Instruction &original : drop_end(callee.getEntryBlock()))
            copy_instruction(original, call.getParent(), call.getIterator());
        refer_to_copies();
        return end.getReturnValue() ? copy_of(end.getReturnValue()) : nullptr;
    }

    Value *copy_blocks() {
        BasicBlock *before = call.getParent(), *after = before->splitBasicBlock(&call);
        before->getTerminator()->eraseFromParent();
        for (const BasicBlock &original : callee) {
            BasicBlock *block =
                original.isEntryBlock() ? before : BasicBlock::Create(call.getContext(), "", &caller, after);
            copies[&original] = block;
            for (const Instruction &instruction : original)
                copy_instruction(instruction, block, block->end());
        }
        refer_to_copies();
        PHINode *result = call.getType()->isVoidTy() ? nullptr : PHINode::Create(call.getType(), 1, "", after->begin());
        for (Instruction *&instruction : added) {
            auto *end = dyn_cast<ReturnInst>(instruction);
            if (!end)
                continue;
            if (result)
                result->addIncoming(end->getReturnValue(), end->getParent());
            ReplaceInstWithInst(end, instruction = BranchInst::Create(after));
        }
        return result;
    }

  public:
    explicit Copier(CallBase &call) : call(call) {}

    SmallVector<CallBase *, 8> run() {
        if (const DILocation *at = call.getDebugLoc())
            site = DILocation::getDistinct(call.getContext(), at->getLine(), at->getColumn(), at->getScope(),
                                           at->getInlinedAt());
        for (const Argument &parameter : callee.args())
            copies[&parameter] = pass(parameter.getArgNo());
        auto *end = dyn_cast<ReturnInst>(callee.getEntryBlock().getTerminator());
        if (Value *result = end ? copy_straight_code(*end) : copy_blocks())
            call.replaceAllUsesWith(result);
        SmallVector<CallBase *, 8> calls;
        for (Instruction *instruction : added)
            if (auto *inner = dyn_cast<CallBase>(instruction))
                calls.push_back(inner);
        BasicBlock *after = call.getParent();
        call.eraseFromParent();
        if (!end)
            MergeBlockIntoPredecessor(after);
        return calls;
    }
};

} // namespace

SmallVector<CallBase *, 8> nd_copy_callee(CallBase &call) {
    return Copier(call).run();
}
