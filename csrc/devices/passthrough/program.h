// Programs for a driver's device. The driver compiles them, and our own front end describes them.
#pragma once

#include "base/arena.h"
#include "devices/describe.h"
#include "devices/passthrough/vendor.h"

typedef struct {
    cl_kernel handle;      // NULL if the driver has no such kernel
    pthread_mutex_t mutex; // from setting its arguments until it is enqueued
} nd_vendor_kernel;

typedef struct {
    nd_binary binary;
    nd_vendor *vendor;
    cl_program program;
    bool has_compiled;
    nd_program *described; // by our front end; NULL if only the driver can compile the source
    nd_program *scanned;   // for its included files alone, if there is a source but no `described`
    nd_vendor_kernel *kernels;
    nd_span saved; // made when it is first asked for
    nd_arena arena;
} nd_vendor_binary;

cl_int nd_vendor_make_binary(cl_device_id device, const nd_recipe *recipe, nd_binary **binary, char **log);
void nd_vendor_destroy_binary(nd_binary *binary);
cl_int nd_vendor_find_kernel(const nd_binary *binary, cl_kernel kernel, nd_vendor_kernel **found);
cl_int nd_vendor_describe_kernel(const nd_binary *binary, cl_kernel kernel, const nd_kernel_question *question,
                                 size_t capacity, void *value, size_t *size);

// saved.c
size_t nd_vendor_save_binary(const nd_binary *binary, void *bytes);
cl_int nd_vendor_split_saved(nd_span saved, nd_span *description, nd_span *theirs);

// The functions below need the arena's `on_failure`.

// One for each of its signatures.
cl_int nd_vendor_create_kernels(nd_vendor_binary *binary);

// options.c
typedef struct {
    const char *options;
    const char *prelude; // the macros, which drivers would unquote each in their own way
} nd_vendor_options;

cl_int nd_vendor_translate_options(nd_vendor_binary *binary, const char *options, nd_vendor_options *translated);

// signature.c: the kernels of a program that has no description, as far as the driver tells.
cl_int nd_vendor_read_signatures(nd_vendor_binary *binary);
