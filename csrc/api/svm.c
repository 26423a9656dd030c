// Shared virtual memory.
#include "api/transfer.h"

#include <stdlib.h>

static cl_int check_allocation(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
    const cl_svm_mem_flags known = ND_KERNEL_ACCESS | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;
    ND_CHECK(context, ND_CONTEXT);
    ND_TRY(nd_memory_check_flags(flags & ND_KERNEL_ACCESS));
    ND_REQUIRE(!(flags & ~known) && (!(flags & CL_MEM_SVM_ATOMICS) || flags & CL_MEM_SVM_FINE_GRAIN_BUFFER),
               CL_INVALID_VALUE, "%#lx is not a combination of SVM flags", flags);
    cl_ulong most = nd_context_max_allocation(context);
    ND_REQUIRE(size && size <= most, CL_INVALID_VALUE, "an allocation has 1 to %lu bytes, not %zu", most, size);
    ND_REQUIRE(__builtin_popcount(alignment) <= 1, CL_INVALID_VALUE, "the alignment %u is not a power of two",
               alignment);
    return CL_SUCCESS;
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
    if (check_allocation(context, flags, size, alignment) != CL_SUCCESS)
        return NULL;
    void *pointer = nd_svm_allocate(context, size, alignment);
    return pointer ? pointer : ND_REFUSE(NULL, "%zu bytes could not be allocated", size);
}

void clSVMFree(cl_context context, void *svm_pointer) {
    if (nd_is_handle(context, ND_CONTEXT))
        nd_svm_free(context, svm_pointer);
}

typedef void(CL_CALLBACK *free_function)(cl_command_queue queue, cl_uint count, void *pointers[], void *user_data);

typedef struct {
    cl_command_queue queue;
    free_function function;
    void *user_data;
    cl_uint count;
    void *pointers[];
} free_request;

static void CL_CALLBACK free_pointers(void *block) {
    free_request *request = block;
    if (request->function)
        request->function(request->queue, request->count, request->pointers, request->user_data);
    else
        for (cl_uint i = 0; i < request->count; i++)
            nd_svm_free(request->queue->context, request->pointers[i]);
}

cl_int clEnqueueSVMFree(cl_command_queue queue, cl_uint count, void *svm_pointers[], free_function function,
                        void *user_data, cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
    ND_CHECK(queue, ND_QUEUE);
    ND_REQUIRE(!count == !svm_pointers, CL_INVALID_VALUE, "the pointers and their number must be given together");
    size_t size = sizeof(free_request) + count * sizeof *svm_pointers;
    free_request *request = malloc(size);
    ND_REQUIRE_MEMORY(request);
    *request = (free_request){queue, function, user_data, count};
    for (cl_uint i = 0; i < count; i++)
        request->pointers[i] = svm_pointers[i];
    nd_argument block = {.kind = ND_ARGUMENT_VALUE, .pointer = request, .size = size};
    cl_int status = nd_enqueue(&(nd_order){queue, CL_COMMAND_SVM_FREE, CL_FALSE, wait_count, wait_list, event},
                               &(nd_command){ND_COMMAND_NATIVE, &block, 1, .function = free_pointers});
    free(request);
    return status;
}

// A pointer outside every allocation is the host's own memory, whose size we cannot know.
static cl_int check_bytes(cl_command_queue queue, const void *pointer, size_t size) {
    ND_CHECK(queue, ND_QUEUE);
    ND_REQUIRE(pointer, CL_INVALID_VALUE, "the pointer is null");
    nd_span span = nd_svm_find(queue->context, pointer);
    ND_REQUIRE(!span.start || size <= (size_t)(span.start + span.size - (const char *)pointer), CL_INVALID_VALUE,
               "%zu bytes reach past the end of the SVM allocation", size);
    return CL_SUCCESS;
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void *dst_ptr, const void *src_ptr, size_t size,
                          cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
    ND_TRY(check_bytes(queue, src_ptr, size));
    ND_TRY(check_bytes(queue, dst_ptr, size));
    return nd_enqueue_copy(&(nd_order){queue, CL_COMMAND_SVM_MEMCPY, blocking, wait_count, wait_list, event},
                           &(nd_transfer){{.host = (char *)src_ptr}, {.host = dst_ptr}, .region = {size, 1, 1}});
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void *svm_ptr, const void *pattern, size_t pattern_size, size_t size,
                           cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
    ND_TRY(check_bytes(queue, svm_ptr, size));
    ND_TRY(nd_check_pattern(pattern, pattern_size, (uintptr_t)svm_ptr, size));
    return nd_enqueue_fill(&(nd_order){queue, CL_COMMAND_SVM_MEMFILL, CL_FALSE, wait_count, wait_list, event},
                           &(nd_transfer){.target = {.host = svm_ptr}, .region = {size, 1, 1}}, pattern, pattern_size);
}

// Shared memory never moves, so the commands below only wait.

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *svm_ptr, size_t size,
                       cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
    ND_TRY(check_bytes(queue, svm_ptr, size));
    ND_REQUIRE(size, CL_INVALID_VALUE, "the region to map is empty");
    ND_TRY(nd_check_map_flags(flags));
    return nd_enqueue(&(nd_order){queue, CL_COMMAND_SVM_MAP, blocking, wait_count, wait_list, event},
                      &(nd_command){.kind = ND_COMMAND_MARKER});
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void *svm_ptr, cl_uint wait_count, const cl_event *wait_list,
                         cl_event *event) {
    ND_TRY(check_bytes(queue, svm_ptr, 0));
    return nd_enqueue(&(nd_order){queue, CL_COMMAND_SVM_UNMAP, CL_FALSE, wait_count, wait_list, event},
                      &(nd_command){.kind = ND_COMMAND_MARKER});
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint count, const void **svm_pointers, const size_t *sizes,
                              cl_mem_migration_flags flags, cl_uint wait_count, const cl_event *wait_list,
                              cl_event *event) {
    ND_CHECK(queue, ND_QUEUE);
    ND_REQUIRE(count && svm_pointers, CL_INVALID_VALUE, "there is nothing to migrate");
    ND_TRY(nd_check_migration_flags(flags));
    for (cl_uint i = 0; i < count; i++) {
        size_t size = sizes ? sizes[i] : 0;
        ND_TRY(check_bytes(queue, svm_pointers[i], size));
        ND_REQUIRE(!size || nd_svm_find(queue->context, svm_pointers[i]).start, CL_INVALID_VALUE,
                   "pointer %u is not in an SVM allocation", i);
    }
    return nd_enqueue(&(nd_order){queue, CL_COMMAND_SVM_MIGRATE_MEM, CL_FALSE, wait_count, wait_list, event},
                      &(nd_command){.kind = ND_COMMAND_MARKER});
}
