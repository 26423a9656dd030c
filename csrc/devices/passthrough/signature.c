// A driver names the types of parameters but does not lay them out, nor say what a kernel writes.
#include "base/numbers.h"
#include "devices/passthrough/program.h"

#include <stdlib.h>
#include <string.h>

#define SCALAR(kind, name, size) {ND_TYPE_##kind, name, size, size, 0, NULL, NULL, 0}

static const nd_type scalars[] = {
    SCALAR(SIGNED, "char", 1), SCALAR(UNSIGNED, "uchar", 1), SCALAR(SIGNED, "short", 2), SCALAR(UNSIGNED, "ushort", 2),
    SCALAR(SIGNED, "int", 4),  SCALAR(UNSIGNED, "uint", 4),  SCALAR(SIGNED, "long", 8),  SCALAR(UNSIGNED, "ulong", 8),
    SCALAR(FLOAT, "half", 2),  SCALAR(FLOAT, "float", 4),    SCALAR(FLOAT, "double", 8),
};

static const nd_type unknown = {.kind = ND_TYPE_VOID, .name = "void"};

static const nd_type *find_type(nd_arena *arena, const char *spelling) {
    const char *name = nd_arena_format(arena, "%.*s", (int)strcspn(spelling, "*"), spelling);
    for (const nd_type *scalar = scalars; scalar < scalars + ND_COUNT(scalars); scalar++) {
        size_t length = strlen(scalar->name);
        if (strncmp(name, scalar->name, length))
            continue;
        if (!name[length])
            return scalar;
        char *rest;
        size_t count = strtoul(name + length, &rest, 10), lanes = count == 3 ? 4 : count;
        if (*rest || (lanes != 2 && lanes != 4 && lanes != 8 && lanes != 16))
            continue;
        nd_type *vector = ND_NEW(arena, nd_type, 1);
        *vector = (nd_type){ND_TYPE_VECTOR, name, lanes * scalar->size, lanes * scalar->size, count, scalar, NULL, 0};
        return vector;
    }
    return &unknown;
}

static cl_int read_parameter(nd_vendor_binary *binary, cl_kernel kernel, cl_uint index, nd_parameter *parameter) {
    const nd_vendor *vendor = binary->vendor;
    char name[256], type[256];
    cl_kernel_arg_address_qualifier space;
    cl_kernel_arg_access_qualifier access;
    cl_kernel_arg_type_qualifier qualifiers;
#define ASK(question, answer)                                                                                          \
    ND_DRIVER_TRY(vendor, "describe a kernel that only it can compile",                                                \
                  vendor->cl->clGetKernelArgInfo(kernel, index, question, sizeof(answer), &(answer), NULL))
    ASK(CL_KERNEL_ARG_NAME, name);
    ASK(CL_KERNEL_ARG_TYPE_NAME, type);
    ASK(CL_KERNEL_ARG_ADDRESS_QUALIFIER, space);
    ASK(CL_KERNEL_ARG_ACCESS_QUALIFIER, access);
    ASK(CL_KERNEL_ARG_TYPE_QUALIFIER, qualifiers);
    *parameter = (nd_parameter){
        .name = nd_arena_format(&binary->arena, "%s", name),
        .type_name = nd_arena_format(&binary->arena, "%s", type),
        .space = space == CL_KERNEL_ARG_ADDRESS_GLOBAL     ? ND_SPACE_GLOBAL
                 : space == CL_KERNEL_ARG_ADDRESS_CONSTANT ? ND_SPACE_CONSTANT
                 : space == CL_KERNEL_ARG_ADDRESS_LOCAL    ? ND_SPACE_LOCAL
                                                           : ND_SPACE_PRIVATE,
        .access = access == CL_KERNEL_ARG_ACCESS_READ_ONLY    ? ND_ACCESS_READ_ONLY
                  : access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY ? ND_ACCESS_WRITE_ONLY
                  : access == CL_KERNEL_ARG_ACCESS_READ_WRITE ? ND_ACCESS_READ_WRITE
                                                              : ND_ACCESS_NONE,
        .type = find_type(&binary->arena, type),
        .is_const = qualifiers & CL_KERNEL_ARG_TYPE_CONST,
        .is_restrict = qualifiers & CL_KERNEL_ARG_TYPE_RESTRICT,
        .is_volatile = qualifiers & CL_KERNEL_ARG_TYPE_VOLATILE,
        .is_read = true,
    };
    parameter->base_type_name = parameter->type_name;
    if (parameter->access) {
        parameter->kind = ND_PARAMETER_IMAGE;
        parameter->is_written = parameter->access != ND_ACCESS_READ_ONLY;
    } else if (parameter->space != ND_SPACE_PRIVATE) {
        parameter->kind = ND_PARAMETER_POINTER;
        parameter->is_written = parameter->space != ND_SPACE_CONSTANT && !parameter->is_const;
    } else if (!strcmp(type, "sampler_t")) {
        parameter->kind = ND_PARAMETER_SAMPLER;
    }
    parameter->may_be_written_by_vendor = parameter->is_written;
    ND_REQUIRE(parameter->kind != ND_PARAMETER_VALUE || parameter->type != &unknown, CL_BUILD_PROGRAM_FAILURE,
               "only %s can compile this source, and it does not tell the size of '%s %s'. Give that parameter a "
               "built-in type, or pass it by pointer",
               vendor->name, type, name);
    return CL_SUCCESS;
}

static cl_int read_kernel(nd_vendor_binary *binary, cl_kernel kernel, nd_signature *signature) {
    const nd_vendor *vendor = binary->vendor;
    cl_uint count;
    ND_DRIVER_TRY(vendor, "describe a kernel",
                  vendor->cl->clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    vendor->cl->clGetKernelWorkGroupInfo(kernel, vendor->id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                         sizeof signature->required_local_size, signature->required_local_size, NULL);
    nd_parameter *parameters = ND_NEW(&binary->arena, nd_parameter, count);
    signature->parameters = parameters;
    signature->parameter_count = count;
    for (cl_uint i = 0; i < count; i++) {
        ND_TRY(read_parameter(binary, kernel, i, &parameters[i]));
        signature->uses_local_memory |= parameters[i].space == ND_SPACE_LOCAL;
    }
    return CL_SUCCESS;
}

cl_int nd_vendor_read_signatures(nd_vendor_binary *binary) {
    const nd_vendor *vendor = binary->vendor;
    size_t size;
    ND_DRIVER_TRY(vendor, "list the kernels",
                  vendor->cl->clGetProgramInfo(binary->program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size));
    char *names = ND_NEW(&binary->arena, char, size + 1);
    ND_DRIVER_TRY(vendor, "list the kernels",
                  vendor->cl->clGetProgramInfo(binary->program, CL_PROGRAM_KERNEL_NAMES, size, names, NULL));
    ND_LIST(nd_signature) signatures = {0};
    for (const char *name; (name = strsep(&names, ";"));)
        if (*name)
            ND_PUSH(&binary->arena, signatures, (nd_signature){.name = name, .attributes = ""});
    binary->binary.kernels = signatures.items;
    binary->binary.kernel_count = signatures.count;
    ND_TRY(nd_vendor_create_kernels(binary));
    for (size_t i = 0; i < signatures.count; i++)
        ND_TRY(read_kernel(binary, binary->kernels[i].handle, &signatures.items[i]));
    return CL_SUCCESS;
}
