// pack_builtins IN.bc OUT.pack: optimises one file of builtins and cuts it into shards, indexed by function name.
// Opening a module costs time for each function that it holds, so small shards keep a kernel's build short.
#include "compiler/frontend/embedded.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Module.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <map>

using namespace llvm;

namespace {

constexpr size_t FUNCTIONS_PER_SHARD = 24;

// Leaves plain scalar code: no vectoriser runs, and this simplifycfg makes no lookup tables.
constexpr const char *PIPELINE =
    "function(lower-expect,sroa,simplifycfg),always-inline,"
    "cgscc(inline,function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop(loop-rotate,loop-unroll-full),sroa,instcombine<no-verify-fixpoint>,simplifycfg)),globaldce";

// Copies functions into a new module, with the tables and static functions that they use.
class Shard final : ValueMaterializer {
    Module module;
    ValueToValueMapTy copies;
    std::vector<GlobalObject *> to_define;

    Value *materialize(Value *value) override {
        auto *original = dyn_cast<GlobalObject>(value);
        if (!original)
            return nullptr;
        if (!original->isDeclaration() && (original->hasLocalLinkage() || isa<GlobalVariable>(original)))
            to_define.push_back(original);
        if (auto *function = dyn_cast<Function>(original)) {
            auto *copy =
                Function::Create(function->getFunctionType(), function->getLinkage(), function->getName(), module);
            copy->copyAttributesFrom(function);
            return copy;
        }
        // Shards that share a table still share it once they are linked together.
        auto *table = cast<GlobalVariable>(original);
        StringRef file = sys::path::stem(table->getParent()->getSourceFileName());
        auto *copy = new GlobalVariable(module, table->getValueType(), table->isConstant(),
                                        GlobalValue::LinkOnceODRLinkage, nullptr, file + "." + table->getName(),
                                        nullptr, GlobalValue::NotThreadLocal, table->getAddressSpace());
        copy->setAlignment(table->getAlign());
        return copy;
    }

    Value *copy_of(const Value *value) {
        return MapValue(value, copies, RF_None, nullptr, this);
    }

    void define(GlobalObject *original) {
        if (auto *table = dyn_cast<GlobalVariable>(original)) {
            cast<GlobalVariable>(copy_of(table))->setInitializer(cast<Constant>(copy_of(table->getInitializer())));
            return;
        }
        auto *function = cast<Function>(original);
        auto *copy = cast<Function>(copy_of(function));
        for (Argument &argument : function->args())
            copies[&argument] = copy->getArg(argument.getArgNo());
        SmallVector<ReturnInst *> returns;
        CloneFunctionInto(copy, function, copies, CloneFunctionChangeType::ClonedModule, returns, "", nullptr, nullptr,
                          this);
    }

  public:
    explicit Shard(ArrayRef<Function *> functions)
        : module("", functions[0]->getContext()), to_define(functions.begin(), functions.end()) {
        module.setTargetTriple(functions[0]->getParent()->getTargetTriple());
        module.setDataLayout(functions[0]->getParent()->getDataLayout());
        while (!to_define.empty()) {
            GlobalObject *next = to_define.back();
            to_define.pop_back();
            define(next);
        }
    }

    void append_to(std::string &bytes) const {
        SmallVector<char> buffer;
        BitcodeWriter writer(buffer);
        writer.writeModule(module);
        writer.writeStrtab();
        bytes.append(buffer.begin(), buffer.end());
    }
};

void align(std::string &bytes) {
    bytes.resize(alignTo(bytes.size(), 8));
}

std::string pack(Module &module) {
    std::vector<Function *> functions;
    for (Function &function : module)
        if (!function.isDeclaration() && !function.hasLocalLinkage())
            functions.push_back(&function);

    std::string bytes(sizeof(nd_builtin_pack) + functions.size() * sizeof(nd_builtin_entry), '\0');
    std::map<StringRef, nd_builtin_entry> entries;
    for (size_t first = 0; first < functions.size(); first += FUNCTIONS_PER_SHARD) {
        auto members = ArrayRef(functions).drop_front(first).take_front(FUNCTIONS_PER_SHARD);
        align(bytes);
        size_t offset = bytes.size();
        Shard(members).append_to(bytes);
        for (Function *member : members)
            entries[member->getName()] = {0, uint32_t(offset), uint32_t(bytes.size() - offset)};
    }
    size_t at = sizeof(nd_builtin_pack);
    for (auto &[name, entry] : entries) {
        entry.name_offset = bytes.size();
        bytes.append(name).push_back('\0');
        memcpy(&bytes[at], &entry, sizeof entry);
        at += sizeof entry;
    }
    align(bytes);
    nd_builtin_pack header = {uint32_t(bytes.size()), uint32_t(entries.size())};
    memcpy(bytes.data(), &header, sizeof header);
    return bytes;
}

} // namespace

int main(int count, char **arguments) {
    if (count != 3) {
        errs() << "usage: pack_builtins IN.bc OUT.pack\n";
        return 2;
    }
    LLVMContext context;
    context.setDiscardValueNames(true);
    SMDiagnostic problem;
    std::unique_ptr<Module> module = parseIRFile(arguments[1], problem, context);
    if (!module) {
        problem.print(arguments[0], errs());
        return 1;
    }
    ExitOnError check("pack_builtins: ");
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    check(unwrap(LLVMRunPasses(wrap(module.get()), PIPELINE, nullptr, options)));
    LLVMDisposePassBuilderOptions(options);
    check(writeToOutput(arguments[2], [&](raw_ostream &output) {
        output << pack(*module);
        return Error::success();
    }));
}
