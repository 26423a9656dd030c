// What buffers and images have in common.
#include "api/info.h"
#include "api/transfer.h"
#include "core/mapping.h"
#include "core/residency.h"

#include <stdlib.h>

cl_int clRetainMemObject(cl_mem memobj) {
    return nd_retain_handle(memobj, ND_MEMORY);
}

cl_int clReleaseMemObject(cl_mem memobj) {
    return nd_release_handle(memobj, ND_MEMORY);
}

cl_int clSetMemObjectDestructorCallback(cl_mem memobj, void(CL_CALLBACK *notify)(cl_mem, void *), void *user_data) {
    ND_CHECK(memobj, ND_MEMORY);
    return nd_add_destructor(&memobj->destructors, (nd_destructor){.of_memory = notify, .user_data = user_data});
}

cl_int ndrange_expose(cl_mem memory) {
    ND_CHECK(memory, ND_MEMORY);
    ND_REQUIRE(memory->flags & CL_MEM_USE_HOST_PTR, CL_INVALID_MEM_OBJECT,
               "only memory made with CL_MEM_USE_HOST_PTR can be exposed");
    memory->root->exposures++;
    return nd_use_on_host(nd_extent_of(memory->root), true, true);
}

cl_int clGetMemObjectInfo(cl_mem memobj, cl_mem_info name, size_t capacity, void *value, size_t *size) {
    ND_CHECK(memobj, ND_MEMORY);
    nd_info info = {capacity, value, size};
    switch (name) {
    case CL_MEM_TYPE:
        return ND_ANSWER(info, cl_mem_object_type, memobj->type);
    case CL_MEM_FLAGS:
        return ND_ANSWER(info, cl_mem_flags, memobj->flags);
    case CL_MEM_SIZE:
        return ND_ANSWER(info, size_t, memobj->size);
    case CL_MEM_HOST_PTR:
        return ND_ANSWER(info, void *, memobj->flags &CL_MEM_USE_HOST_PTR ? memobj->host : NULL);
    case CL_MEM_MAP_COUNT:
        return ND_ANSWER(info, cl_uint, nd_mapping_count(memobj));
    case CL_MEM_REFERENCE_COUNT:
        return ND_ANSWER(info, cl_uint, nd_handle_count(memobj));
    case CL_MEM_CONTEXT:
        return ND_ANSWER(info, cl_context, memobj->context);
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        return ND_ANSWER(info, cl_mem, memobj->parent);
    case CL_MEM_OFFSET:
        return ND_ANSWER(info, size_t, memobj->offset);
    case CL_MEM_USES_SVM_POINTER:
        return ND_ANSWER(info, cl_bool, memobj->is_svm);
    case CL_MEM_PROPERTIES:
        return nd_answer_bytes(info, &(cl_mem_properties){0}, memobj->has_properties ? sizeof(cl_mem_properties) : 0);
    default:
        return nd_refuse_query(name);
    }
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memobj, void *mapped_ptr, cl_uint wait_count,
                               const cl_event *wait_list, cl_event *event) {
    ND_TRY(nd_check_memory(queue, memobj));
    nd_mapping *mapping;
    ND_TRY(nd_mapping_remove(memobj, mapped_ptr, &mapping));
    nd_command command = {.kind = ND_COMMAND_UNMAP, .transfer = mapping->transfer};
    cl_int status =
        nd_enqueue(&(nd_order){queue, CL_COMMAND_UNMAP_MEM_OBJECT, CL_FALSE, wait_count, wait_list, event}, &command);
    if (status == CL_SUCCESS)
        free(mapping);
    else
        nd_mapping_restore(mapping);
    return status;
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem *mem_objects,
                                  cl_mem_migration_flags flags, cl_uint wait_count, const cl_event *wait_list,
                                  cl_event *event) {
    ND_CHECK(queue, ND_QUEUE);
    ND_REQUIRE(count && mem_objects, CL_INVALID_VALUE, "there is nothing to migrate");
    ND_TRY(nd_check_migration_flags(flags));
    for (cl_uint i = 0; i < count; i++)
        ND_TRY(nd_check_memory(queue, mem_objects[i]));
    nd_argument *arguments = calloc(count, sizeof *arguments);
    ND_REQUIRE_MEMORY(arguments);
    for (cl_uint i = 0; i < count; i++)
        arguments[i] = (nd_argument){.kind = ND_ARGUMENT_MEMORY, .memory = mem_objects[i]};
    cl_int status =
        nd_enqueue(&(nd_order){queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, CL_FALSE, wait_count, wait_list, event},
                   &(nd_command){ND_COMMAND_MIGRATE, arguments, count, .migration = flags});
    free(arguments);
    return status;
}
