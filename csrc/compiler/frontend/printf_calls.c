// Turns each call of printf into calls of __nd_print.
#include "compiler/frontend/frontend.h"
#include "compiler/frontend/printf_record.h"

static void print(nd_frontend *f, LLVMValueRef word) {
    LLVMTypeRef word_type = LLVMTypeOf(word);
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(f->program->context), &word_type, 1, false);
    LLVMBuildCall2(f->builder, type, nd_declare(f, "__nd_print", type), &word, 1, "");
}

static LLVMValueRef word_of(nd_frontend *f, LLVMValueRef scalar) {
    LLVMContextRef context = f->program->context;
    LLVMTypeRef word = LLVMInt64TypeInContext(context);
    if (nd_is_kind(scalar, LLVMPointerTypeKind))
        return LLVMBuildPtrToInt(f->builder, scalar, word, "");
    if (nd_is_kind(scalar, LLVMIntegerTypeKind))
        return LLVMBuildIntCast2(f->builder, scalar, word, false, "");
    return LLVMBuildBitCast(f->builder, LLVMBuildFPCast(f->builder, scalar, LLVMDoubleTypeInContext(context), ""), word,
                            "");
}

static void print_argument(nd_frontend *f, LLVMValueRef argument) {
    if (!nd_is_kind(argument, LLVMVectorTypeKind)) {
        print(f, word_of(f, argument));
        return;
    }
    for (unsigned i = 0; i < LLVMGetVectorSize(LLVMTypeOf(argument)); i++) {
        LLVMValueRef index = LLVMConstInt(LLVMInt32TypeInContext(f->program->context), i, false);
        print(f, word_of(f, LLVMBuildExtractElement(f->builder, argument, index, "")));
    }
}

// 0 for a type that cannot be printed.
static unsigned kind_of(LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMHalfTypeKind:
    case LLVMFloatTypeKind:
    case LLVMDoubleTypeKind:
        return ND_PRINTF_DOUBLE;
    case LLVMPointerTypeKind:
        return ND_PRINTF_INT64;
    case LLVMIntegerTypeKind: {
        unsigned bits = LLVMGetIntTypeWidth(type);
        return bits <= 8    ? ND_PRINTF_INT8
               : bits <= 16 ? ND_PRINTF_INT16
               : bits <= 32 ? ND_PRINTF_INT32
                            : ND_PRINTF_INT64;
    }
    default:
        return 0;
    }
}

static uint64_t tag_of(nd_frontend *f, LLVMValueRef call, unsigned index) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(call, index));
    bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
    unsigned count = is_vector ? LLVMGetVectorSize(type) : 1,
             kind = kind_of(is_vector ? LLVMGetElementType(type) : type);
    if (!kind || count > ND_PRINTF_KIND_STEP)
        nd_frontend_error(f, call, "printf cannot print argument %u", index + 1);
    return kind * ND_PRINTF_KIND_STEP + count - 1;
}

static void lower(nd_frontend *f, LLVMValueRef call) {
    unsigned count = nd_operand_count(call);
    if (!count || !nd_is_kind(LLVMGetOperand(call, 0), LLVMPointerTypeKind))
        nd_frontend_error(f, call, "printf needs a format");
    nd_build_before(f, call);

    print_argument(f, LLVMGetOperand(call, 0));
    for (unsigned first = 1; first <= count; first += ND_PRINTF_TAGS_PER_WORD) {
        uint64_t tags = 0;
        for (unsigned i = 0; i < ND_PRINTF_TAGS_PER_WORD && first + i < count; i++)
            tags |= tag_of(f, call, first + i) << 8 * i;
        print(f, LLVMConstInt(LLVMInt64TypeInContext(f->program->context), tags, false));
    }
    for (unsigned i = 1; i < count; i++)
        print_argument(f, LLVMGetOperand(call, i));

    nd_replace(call, LLVMGetFirstUse(call) ? LLVMConstNull(LLVMTypeOf(call)) : NULL);
}

void nd_lower_printf(nd_frontend *f) {
    LLVMValueRef declaration = LLVMGetNamedFunction(f->ir, "printf");
    if (!declaration || !LLVMIsAFunction(declaration) || !LLVMIsDeclaration(declaration))
        return;
    ND_EACH (kernel, f->kernels)
        ND_EACH_INSTRUCTION_OF (instruction, *kernel)
            if (LLVMIsACallInst(instruction) && LLVMGetCalledValue(instruction) == declaration)
                lower(f, instruction);
}
