// Turns each call of printf into calls of __nd_print.
#include "compiler/frontend/frontend.h"
#include "compiler/llvm/rewrite.h"
#include "compiler/printf.h"

#include "builtins/format.h"

static LLVMValueRef call_builtin(nd_frontend *f, const char *name, LLVMTypeRef result, LLVMValueRef *arguments,
                                 unsigned count) {
    LLVMTypeRef *types = ND_NEW(&f->scratch, LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++) {
        if (nd_is_kind(arguments[i], LLVMPointerTypeKind))
            arguments[i] = LLVMBuildPointerCast(f->builder, arguments[i],
                                                LLVMPointerTypeInContext(f->context, ND_SPACE_GENERIC), "");
        types[i] = LLVMTypeOf(arguments[i]);
    }
    LLVMTypeRef type = LLVMFunctionType(result, types, count, false);
    return LLVMBuildCall2(f->builder, type, nd_declare(f, name, type), arguments, count, "");
}

static void print(nd_frontend *f, LLVMValueRef word) {
    call_builtin(f, "__nd_print", LLVMVoidTypeInContext(f->context), &word, 1);
}

static LLVMValueRef word_of(nd_frontend *f, LLVMValueRef scalar) {
    LLVMContextRef context = f->context;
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
        LLVMValueRef index = LLVMConstInt(LLVMInt32TypeInContext(f->context), i, false);
        print(f, word_of(f, LLVMBuildExtractElement(f->builder, argument, index, "")));
    }
}

// Returns 0 for a type that cannot be printed.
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

// Returns the string at this address if it is a constant of the program, and else NULL.
static const char *literal_at(nd_frontend *f, LLVMValueRef pointer) {
    int64_t offset = 0;
    LLVMValueRef variable = LLVMIsAGlobalVariable(nd_llvm_strip_constant_offsets(f->ir, pointer, &offset));
    LLVMValueRef value = variable && LLVMIsGlobalConstant(variable) ? LLVMGetInitializer(variable) : NULL;
    if (!value || !LLVMIsAConstantDataSequential(value))
        return NULL;
    size_t size;
    const char *bytes = LLVMGetRawDataValues(value, &size);
    return (size_t)offset < size && memchr(bytes + offset, '\0', size - (size_t)offset) ? bytes + offset : NULL;
}

// Returns the precision with which to copy the string that an argument points to, or NULL if it needs no copy.
static LLVMValueRef precision_of_copy(nd_frontend *f, LLVMValueRef call, unsigned index) {
    LLVMTypeRef number = LLVMInt32TypeInContext(f->context);
    LLVMValueRef argument = LLVMGetOperand(call, index), format = LLVMGetOperand(call, 0);
    if (!nd_is_kind(argument, LLVMPointerTypeKind) || literal_at(f, argument))
        return NULL;
    const char *literal = literal_at(f, format);
    if (index && !literal)
        return call_builtin(f, "__string_precision", number, ND_ARGUMENTS(format, nd_constant(number, index)));
    int precision = index ? nd_string_precision(literal, (int)index) : ND_NO_PRECISION;
    return precision ? nd_constant(number, precision) : NULL;
}

static void copy_text(nd_frontend *f, LLVMValueRef call, unsigned index, LLVMValueRef precision) {
    LLVMValueRef previous = index ? LLVMGetOperand(call, index - 1) : precision;
    previous = nd_is_kind(previous, LLVMIntegerTypeKind)
                   ? LLVMBuildIntCast2(f->builder, previous, LLVMTypeOf(precision), true, "")
                   : LLVMConstNull(LLVMTypeOf(precision));
    call_builtin(f, "__print_text", LLVMVoidTypeInContext(f->context),
                 ND_ARGUMENTS(LLVMGetOperand(call, index), precision, previous));
}

// OpenCL C's printf returns 0, and CUDA's the number of arguments that the format takes.
static LLVMValueRef result_of(nd_frontend *f, LLVMValueRef call, bool is_cuda) {
    if (!is_cuda)
        return LLVMConstNull(LLVMTypeOf(call));
    LLVMValueRef format = LLVMGetOperand(call, 0);
    const char *literal = literal_at(f, format);
    return literal ? nd_constant(LLVMTypeOf(call), nd_count_arguments(literal))
                   : call_builtin(f, "__count_arguments", LLVMTypeOf(call), &format, 1);
}

static void lower(nd_frontend *f, LLVMValueRef call, bool is_cuda) {
    unsigned count = nd_operand_count(call);
    if (!count || !nd_is_kind(LLVMGetOperand(call, 0), LLVMPointerTypeKind))
        nd_frontend_error(f, call, "printf needs a format");
    nd_build_before(f, call);

    LLVMValueRef *precisions = ND_NEW(&f->scratch, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        precisions[i] = precision_of_copy(f, call, i);
    for (unsigned first = 0; first <= count; first += ND_PRINTF_TAGS_PER_WORD) {
        uint64_t tags = 0;
        for (unsigned i = first; i < first + ND_PRINTF_TAGS_PER_WORD && i < count; i++)
            tags |= (precisions[i] ? (uint64_t)ND_PRINTF_TEXT * ND_PRINTF_KIND_STEP : tag_of(f, call, i))
                    << 8 * (i - first);
        print(f, LLVMConstInt(LLVMInt64TypeInContext(f->context), tags, false));
    }
    for (unsigned i = 0; i < count; i++) {
        print_argument(f, LLVMGetOperand(call, i));
        if (precisions[i])
            copy_text(f, call, i, precisions[i]);
    }
    nd_replace(call, LLVMGetFirstUse(call) ? result_of(f, call, is_cuda) : NULL);
}

void nd_lower_printf(nd_frontend *f) {
    LLVMValueRef declaration = LLVMGetNamedFunction(f->ir, "printf");
    if (!declaration || !LLVMIsAFunction(declaration) || !LLVMIsDeclaration(declaration))
        return;
    for (size_t i = 0; i < f->kernels.count; i++)
        ND_EACH_INSTRUCTION_OF (instruction, f->kernels.items[i])
            if (LLVMIsACallInst(instruction) && LLVMGetCalledValue(instruction) == declaration)
                lower(f, instruction, f->product.declarations.kernels.items[i].is_cuda);
}
