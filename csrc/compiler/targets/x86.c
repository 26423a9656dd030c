// Describes x86-64 processors, from SSE2 to AVX-512.
#include "compiler/targets/target.h"

#include "base/numbers.h"
#include "host/caches.h"
#include "host/environment.h"

#include <llvm-c/Core.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name, *cpu, *needs, *features;
    bool has_slow_masks;
} levels[] = {
    {"x86-64", "x86-64", "+sse2", "+sse2", false},
    {"x86-64-v2", "x86-64-v2", "+sse4.2", "+sse4.1", false},
    {"x86-64-v3", "x86-64-v3", "+avx2", "+sse4.1,+avx,+avx2,+fma", false},
    {"zen3", "x86-64-v3", "+avx2", "+sse4.1,+avx,+avx2,+fma", true},
};

static nd_target host;
static char feature_text[8192];

static bool lists(const char *features, const char *feature) {
    for (const char *at = features; (at = strstr(at, feature)); at++)
        if (strchr(",", at[strlen(feature)]))
            return true;
    return false;
}

static void describe_vectors(bool has_slow_masks) {
    const char *features = host.features;
    bool avx512 = lists(features, "+avx512f") && lists(features, "+avx512bw") && lists(features, "+avx512dq") &&
                  lists(features, "+avx512vl");
    bool avx2 = lists(features, "+avx2") && lists(features, "+fma");
    host.vector_bits = avx512 ? 512 : avx2 ? 256 : 128;
    host.vector_registers = avx512 ? 32 : 16;
    host.has_fma = lists(features, "+fma");
    host.has_mask_registers = host.has_scatter = avx512;
    host.has_gather = avx2;
    host.gathers_slowly = host.masks_stores_slowly = has_slow_masks && !avx512;
    host.least_masked_bytes = avx512 ? 1 : avx2 ? 4 : 16;
    host.permute_bytes = avx2                         ? "llvm.x86.avx2.pshuf.b"
                         : lists(features, "+sse4.1") ? "llvm.x86.ssse3.pshuf.b.128"
                                                      : NULL;
    host.permute_bytes_bits = avx2 ? 256 : 128;
    host.permute_words = avx512 ? "llvm.x86.avx512.permvar.si.512" : avx2 ? "llvm.x86.avx2.permd" : NULL;
    host.sleef_family = avx2 ? "finz" : "cinz";
    host.sleef_suffix = avx512 ? "avx512f" : avx2 ? "avx2" : lists(features, "+sse4.1") ? "sse4" : "sse2";
}

static void describe_costs(void) {
    host.costs = (nd_costs){
        .access = 8,
        .cache_miss = 48,
        .division = 8,
        .maths_call = 256,
        .gather = 16,
        .atomic = 40,
        // Other cores share a larger cache.
        .streamed_bytes = (int64_t)ND_MIN(nd_cache_bytes(3, 32 << 20), 32 << 20) / 8 * 3,
        .conflicting_stride = (int64_t)nd_cache_way_bytes(4096) / 2,
    };
}

static void describe_host(void) {
    // Scheduling again after register allocation takes 8% of a compilation, and gains an out-of-order core nothing.
    static const char *const options[] = {"ndrange", "-disable-post-ra"};
    LLVMParseCommandLineOptions(ND_COUNT(options), options, "");
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    // The features come from the processor itself, so one that LLVM has no name for loses only its tuning.
    char *detected = LLVMGetHostCPUFeatures();
    const char *features = detected, *wanted = nd_getenv("NDRANGE_CPU");
    host.triple = LLVMGetDefaultTargetTriple();
    host.cpu = LLVMGetHostCPUName();
    bool has_slow_masks = lists(detected, "+sse4a"); // Only AMD has this feature.
    for (size_t i = 0; wanted && i < ND_COUNT(levels); i++)
        if (!strcmp(wanted, levels[i].name) && lists(detected, levels[i].needs)) {
            host.cpu = levels[i].cpu;
            has_slow_masks = levels[i].has_slow_masks;
            features = levels[i].features;
        }
    (void)snprintf(feature_text, sizeof feature_text, "%s,+fast-gather", features);
    LLVMDisposeMessage(detected);
    host.features = feature_text;
    host.shifts_products_wrongly = true;
    describe_vectors(has_slow_masks);
    describe_costs();
}

const nd_target *nd_host_target(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, describe_host);
    return &host;
}

LLVMTargetMachineRef nd_target_machine_create(LLVMCodeGenOptLevel level) {
    const nd_target *target = nd_host_target();
    LLVMTargetRef back_end;
    if (LLVMGetTargetFromTriple(target->triple, &back_end, NULL))
        return NULL;
    return LLVMCreateTargetMachine(back_end, target->triple, target->cpu, target->features, level, LLVMRelocPIC,
                                   LLVMCodeModelSmall);
}

LLVMValueRef nd_target_estimate_rsqrt(LLVMBuilderRef builder, LLVMModuleRef module, LLVMValueRef vector) {
    unsigned bits = nd_host_target()->vector_bits;
    const char *name = bits == 512   ? "llvm.x86.avx512.rsqrt14.ps.512"
                       : bits == 256 ? "llvm.x86.avx.rsqrt.ps.256"
                                     : "llvm.x86.sse.rsqrt.ps";
    LLVMValueRef function = LLVMGetIntrinsicDeclaration(module, LLVMLookupIntrinsicID(name, strlen(name)), NULL, 0);
    LLVMValueRef arguments[] = {vector, vector, LLVMConstAllOnes(LLVMInt16TypeInContext(LLVMGetModuleContext(module)))};
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, arguments, LLVMCountParams(function),
                          "");
}

// The processor's own instruction gives what ND_OP_TRUNCATE promises. Without the fence, LLVM would fold to poison a
// number that turns out to be constant and too large.
LLVMValueRef nd_target_truncate(LLVMBuilderRef builder, LLVMModuleRef module, LLVMValueRef x, LLVMTypeRef type) {
    static const char name[] = "llvm.arithmetic.fence";
    LLVMTypeRef real = LLVMTypeOf(x);
    LLVMValueRef fence = LLVMGetIntrinsicDeclaration(module, LLVMLookupIntrinsicID(name, sizeof name - 1), &real, 1);
    return LLVMBuildFPToSI(builder, LLVMBuildCall2(builder, LLVMGlobalGetValueType(fence), fence, &x, 1, ""), type, "");
}

// The code generator calls these for half on processors that cannot convert it, and for OpenCL C's `long long`, which
// has 128 bits. They are hidden in our library.
// clang-format off
#define ROUTINES(X) \
    X(__extendhfsf2) X(__extendhfdf2) X(__truncsfhf2) X(__truncdfhf2) X(__divti3) X(__udivti3) X(__modti3) X(__umodti3) \
    X(__floattihf) X(__floattisf) X(__floattidf) X(__floatuntihf) X(__floatuntisf) X(__floatuntidf) X(__fixsfti) \
    X(__fixdfti) X(__fixunssfti) X(__fixunsdfti)
// clang-format on
#define DECLARE(name) extern void name(void);
ROUTINES(DECLARE)

void *nd_target_routine(const char *name) {
#define MATCH(routine)                                                                                                 \
    if (!strcmp(name, #routine))                                                                                       \
        return (void *)(routine);
    ROUTINES(MATCH)
    return NULL;
}

void nd_target_prepare_function(LLVMValueRef function) {
    LLVMAddTargetDependentFunctionAttr(function, "prefer-vector-width", "512");
    LLVMAddTargetDependentFunctionAttr(function, "min-legal-vector-width", "512");
}
