// Clang's own __builtin_ functions become LLVM's intrinsics. The back end takes some as they are, and others have a
// builtin of OpenCL C. The rest expose the stack or the machine, or have nothing to run on.
#include "compiler/frontend/frontend.h"

// clang-format off
static const char *const native[] = {
    "abs", "arithmetic.fence", "assume", "bitreverse", "bswap", "ceil", "copysign", "ctlz", "ctpop",
    "cttz", "debugtrap", "expect", "fabs", "floor", "fma", "fmuladd", "fshl", "fshr", "is.constant", "is.fpclass",
    "maximum", "maximumnum", "maxnum", "memcpy", "memmove", "memset", "minimum", "minimumnum", "minnum", "nearbyint",
    "prefetch", "rint", "round", "roundeven", "sadd", "smax", "smin", "smul.with.overflow", "sqrt", "ssub", "trap",
    "trunc", "uadd", "umax", "umin", "umul.with.overflow", "usub", "vector.reduce.add", "vector.reduce.and",
    "vector.reduce.mul", "vector.reduce.or", "vector.reduce.smax", "vector.reduce.smin", "vector.reduce.umax",
    "vector.reduce.umin", "vector.reduce.xor",
};
static const char *const maths[] = {
    "acos", "asin", "atan", "atan2", "cos", "cosh", "exp", "exp10", "exp2", "ldexp", "log", "log10", "log2", "pow",
    "powi", "sin", "sinh", "tan", "tanh",
};
// clang-format on

static const char *find(LLVMValueRef intrinsic, const char *const *names, size_t count) {
    const char *name = nd_name_of(intrinsic) + strlen("llvm.");
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(names[i]);
        if (!strncmp(name, names[i], length) && (!name[length] || name[length] == '.'))
            return names[i];
    }
    return NULL;
}

static const char *mangle(nd_frontend *f, LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMVectorTypeKind:
        return nd_arena_format(&f->scratch, "Dv%u_%s", LLVMGetVectorSize(type), mangle(f, LLVMGetElementType(type)));
    case LLVMIntegerTypeKind:
        return nd_bits(type) == 32 ? "i" : "?";
    case LLVMHalfTypeKind:
        return "Dh";
    case LLVMFloatTypeKind:
        return "f";
    default:
        return "d";
    }
}

// Returns the mangled name of the builtin that does the same, or NULL.
static const char *builtin_for(nd_frontend *f, LLVMValueRef intrinsic) {
    const char *name = find(intrinsic, maths, ND_COUNT(maths)), *second = "";
    if (!name)
        return NULL;
    name = strcmp(name, "powi") ? name : "pown";
    LLVMTypeRef first = LLVMTypeOf(LLVMGetParam(intrinsic, 0)), last = LLVMTypeOf(LLVMGetLastParam(intrinsic));
    if (LLVMCountParams(intrinsic) > 1)
        second = last == first && LLVMGetTypeKind(first) == LLVMVectorTypeKind ? "S_" : mangle(f, last);
    name = nd_arena_format(&f->scratch, "_Z%zu%s%s%s", strlen(name), name, mangle(f, first), second);
    return nd_is_builtin(name) ? name : NULL;
}

bool nd_is_supported_intrinsic(nd_frontend *f, LLVMValueRef intrinsic) {
    return find(intrinsic, native, ND_COUNT(native)) || builtin_for(f, intrinsic);
}

void nd_lower_intrinsics(nd_frontend *f) {
    for (LLVMValueRef function = LLVMGetFirstFunction(f->ir); function; function = LLVMGetNextFunction(function)) {
        const char *name = LLVMGetIntrinsicID(function) ? builtin_for(f, function) : NULL;
        if (name)
            LLVMReplaceAllUsesWith(function, nd_declare(f, name, LLVMGlobalGetValueType(function)));
    }
}
