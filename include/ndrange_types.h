// What ndrange tells about kernels, their types and their faults. Part of ndrange.h; needs no OpenCL header.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { ND_SPACE_PRIVATE, ND_SPACE_GLOBAL, ND_SPACE_CONSTANT, ND_SPACE_LOCAL, ND_SPACE_GENERIC } nd_space;

typedef enum {
    ND_TYPE_VOID, // also an incomplete type
    ND_TYPE_BOOL,
    ND_TYPE_SIGNED,
    ND_TYPE_UNSIGNED,
    ND_TYPE_FLOAT,
    ND_TYPE_POINTER,
    ND_TYPE_VECTOR,
    ND_TYPE_ARRAY,
    ND_TYPE_STRUCT,
    ND_TYPE_UNION,
    ND_TYPE_COMPLEX, // two elements
    ND_TYPE_OPAQUE,  // only its size is told: __bf16, a number of over 64 bits, a vector of bits, ...
} nd_type_kind;

typedef struct nd_type nd_type;

typedef struct {
    const char *name;
    size_t offset;
    const nd_type *type;
} nd_field;

// Enums and atomics appear as the type that stores them.
struct nd_type {
    nd_type_kind kind;
    const char *name; // "float4", "Particle"
    size_t size, alignment;
    size_t count; // of elements or fields
    const nd_type *element;
    const nd_field *fields; // a bit-field appears as an unnamed, opaque one of no size
    size_t spare_bits;      // of an integer's storage, which a _BitInt leaves unused
};

typedef enum { ND_PARAMETER_VALUE, ND_PARAMETER_POINTER, ND_PARAMETER_IMAGE, ND_PARAMETER_SAMPLER } nd_parameter_kind;

typedef enum { ND_ACCESS_NONE, ND_ACCESS_READ_ONLY, ND_ACCESS_WRITE_ONLY, ND_ACCESS_READ_WRITE } nd_image_access;

typedef struct {
    const char *name;
    const char *type_name;      // as clGetKernelArgInfo reports it
    const char *base_type_name; // the same without typedefs
    nd_parameter_kind kind;
    nd_space space;
    nd_image_access access;
    const nd_type *type; // of the value, or of what a pointer points to
    bool is_const, is_restrict, is_volatile;
    bool is_read, is_written;      // what the code may do through it, whatever its qualifiers say
    bool may_be_written_by_vendor; // whose compiler may take other branches than ours did
} nd_parameter;

typedef struct {
    const char *name;
    const char *attributes; // as CL_KERNEL_ATTRIBUTES reports them
    size_t parameter_count;
    const nd_parameter *parameters;
    size_t required_local_size[3]; // zeros if there is none
    size_t local_bytes;            // declared in the source, without `local` parameters
    size_t private_bytes;          // for each work-item
    bool needs_uniform_groups;     // by language version or build option
    bool uses_barriers;            // or group functions, which are made of them
    bool uses_local_memory;
    bool uses_printf;
    bool is_cuda; // then a `local` parameter, if any, is the last and stands for `extern __shared__` memory
} nd_signature;

// A function that the source defines, with its types as they are declared. It says nothing of what the code does.
typedef struct {
    const char *name; // with its namespaces, in CUDA
    nd_parameter result;
    size_t parameter_count;
    const nd_parameter *parameters; // one that is declared as an array is a value of that type
    bool is_kernel;
    bool is_template; // then its result and parameters are left as zeros
    bool is_included; // its definition lies in an included file
} nd_function;

typedef struct {
    const char *name; // a tag or a typedef name
    const nd_type *type;
} nd_named_type;

typedef struct {
    const char *path; // may be relative to the working directory of the build
    const char *bytes;
    size_t size;
} nd_included_file;

// What a program's source holds, whichever device it is built for. Functions and types are in the source's order.
typedef struct {
    size_t kernel_count, function_count, type_count, file_count, folder_count;
    const nd_signature *kernels;
    const nd_function *functions; // kernels too, but no members of classes
    const nd_named_type *types;   // the structs and unions, with those of the language's headers
    // A build from source gives the files that it read, and those that a skipped branch names in quotes or brackets,
    // since another driver may take that branch. It also gives the folders that were searched, in order.
    const nd_included_file *files;
    const char *const *folders;
    size_t variable_bytes; // of `global` program-scope variables
} nd_description;

typedef enum {
    ND_FAULT_NONE,
    ND_FAULT_READ,
    ND_FAULT_WRITE,
    ND_FAULT_BARRIER,
    ND_FAULT_DIVISION, // by zero: only a warning
    ND_FAULT_INTERRUPTED,
    ND_FAULT_RESOURCES, // out of memory, or code generation failed
    ND_FAULT_RACE,      // this and the next only with `nd_inspection.debug`
    ND_FAULT_UNINITIALISED,
    ND_FAULT_TRAP, // or a failed assertion
} nd_fault_kind;

typedef struct {
    nd_fault_kind kind;
    unsigned line;     // 0 if unknown
    char argument[64]; // the parameter or array; empty if unknown
    int64_t index;     // in elements
    size_t work_item[3];
    unsigned other_line;       // of a race's earlier access, another barrier, or an uninitialised value's use; or 0
    size_t other_work_item[3]; // in a race, or at another barrier or none
    char message[640];         // complete, with the kernel's name and the source line
} nd_fault;

typedef struct {
    nd_fault fault;   // of the lowest work-item that had one
    bool failed;      // something worse than a bad read happened, though `fault` may be an earlier read
    nd_fault warning; // the first division by zero
    char *output;     // what printf wrote, for the caller to free; NULL if nothing
    size_t output_size;
} nd_outcome;

typedef enum { ND_USE_READ, ND_USE_WRITE, ND_USE_ATOMIC } nd_use;

// Where the lanes of a vector go in memory.
typedef enum {
    ND_PATTERN_SCALAR, // there is only one lane
    ND_PATTERN_BROADCAST,
    ND_PATTERN_CONTIGUOUS,
    ND_PATTERN_STRIDED,
    ND_PATTERN_GATHERED,
} nd_pattern;

typedef enum { ND_CHECKED_NEVER, ND_CHECKED_BY_LOOP, ND_CHECKED_BY_VECTOR, ND_CHECKED_BY_LANE } nd_checking;

typedef struct {
    char file[128];    // empty for the program's own source
    char source[160];  // the line's text
    char argument[64]; // empty if it depends on the path taken
    unsigned line;
    nd_use use;
    nd_pattern pattern;
    nd_checking checking;
    int64_t stride; // bytes between neighbouring lanes, unless gathered
} nd_explained_access;

// The tuned code for a launch. The caller zeroes it, and later frees the three pointers.
typedef struct {
    unsigned columns, dimension;  // work-items that run together along one dimension,
    unsigned rows, row_dimension; // times this many along another
    uint64_t row_length;          // if not 0, a one-dimensional range runs as rows this long, which are dimension 1
    nd_explained_access *accesses;
    size_t access_count;
    char *ir, *assembly;
} nd_explanation;

// Linear ids count along dimension 0 first, and leave out the launch's offset.
typedef struct {
    uint64_t work_item, group, local_id;
    int64_t index;  // in elements; in bytes for an image
    uint32_t phase; // how many barriers the group had passed
    uint32_t line;
    uint32_t array; // in `nd_trace.arrays`
    uint32_t use;   // nd_use
} nd_traced_access;

typedef struct {
    char name[64];
    uint64_t count; // of elements
    nd_space space;
} nd_traced_array;

// The accesses to global and local memory, in the order in which they ran. The caller sets the first three fields,
// zeroes the rest, and later frees `accesses` and `arrays`.
typedef struct {
    const uint64_t *groups; // the linear ids of those to record, ascending; NULL for all
    size_t group_count;
    size_t limit; // of accesses. The group that would pass it is left out with all later ones, unless it is the first
    bool is_cut;
    size_t local_size[3];
    nd_traced_access *accesses;
    size_t access_count;
    nd_traced_array *arrays;
    size_t array_count;
} nd_trace;

// Ways to look into a launch on the CPU device. What the pointers lead to must live until it is over.
typedef struct {
    bool debug;                  // also fail on data races, uninitialised values and barriers that some never reach
    nd_trace *trace;             // may be NULL
    nd_explanation *explanation; // if not NULL, the launch is explained instead of run
} nd_inspection;
