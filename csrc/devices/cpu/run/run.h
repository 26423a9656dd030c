// One launch while it runs, and one thread's part in it.
#pragma once

#include "compiler/kernel.h"
#include "devices/cpu/run/launch.h"

#include <pthread.h>
#include <stdatomic.h>

#define ND_EACH_LANE(lane, lanes)                                                                                      \
    for (uint64_t lane, lane##_rest = (lanes); lane##_rest && ((lane) = (uint64_t)__builtin_ctzll(lane##_rest), true); \
         lane##_rest &= lane##_rest - 1)

// This records something that a work-item did wrong, before it is put into words as an nd_fault.
typedef struct {
    nd_fault_kind kind; // This is ND_FAULT_NONE if there was no fault.
    uint64_t item;      // This is the work-item's global linear id.
    const nd_location *location;
    const nd_memory_object *object; // This is NULL if it is unknown.
    uint64_t offset, address;
    uint64_t other_item;               // That one waits at another barrier or at none, or came first in a race.
    const nd_location *other_location; // The other work-item was there, or an uninitialised value was used there.
    bool is_between_groups, is_assertion;
} nd_fault_record;

typedef struct {
    uint64_t item, order, word;
} nd_printed_word;

typedef struct {
    const nd_cpu_launch *launch;
    const nd_kernel_ir *kernel;
    const nd_code *code;
    const uint64_t *slots;
    size_t local_bytes; // The `local` parameters take so much.
    uint64_t asked_at;  // `interrupted` was last called then.

    uint64_t (*serve)(nd_worker *worker, nd_call call, uint64_t lanes, uint64_t base, uint64_t bound);

    atomic_bool is_stopping;
    atomic_bool has_failed;
    // This is the lowest work-item that ends the launch, or else UINT64_MAX. Those after it need not start.
    atomic_ullong failed_item;
    pthread_mutex_t lock; // This guards all below.
    nd_fault_record fault, warning;
    nd_fault_kind stopped_by;
    nd_printed_word *printed;
    size_t printed_count, printed_capacity;
    bool is_output_cut;
    struct nd_watch *watch; // This is NULL unless the kernel is watched.
} nd_run;

// This follows a work-item that keeps going out of range. Its clock counts the member's bad accesses.
typedef struct {
    uint64_t item, now, first_seen, last_seen;
} nd_runaway;

typedef struct {
    nd_worker shared;
    nd_run *run;
    bool is_caller, gives_up; // A member that gives up leaves its chunk at the next poll.
    nd_runaway runaway;
    uint32_t released[32]; // In each sub-group, these lanes have passed a barrier but not yet run.
    size_t local_bytes, private_bytes, private_items;
    nd_fault_record fault, warning;
} nd_member;

// services.c
uint64_t nd_serve_kernel(nd_worker *worker, nd_call call, uint64_t lanes, uint64_t base, uint64_t bound);
uint64_t nd_linear_id(const nd_run *run, const uint64_t *global_id);
// Returns where an address lies in one work-item's view of an object.
uint64_t nd_offset_in(const nd_member *member, const nd_memory_object *object, uint64_t address);
// Returns NULL if the address lies in no object that the code names.
const nd_memory_object *nd_object_at(const nd_member *member, uint64_t address);
void nd_stop_run(nd_run *run, nd_fault_kind reason);
// Only the thread that started the launch may call this.
void nd_ask_if_interrupted(nd_run *run, uint64_t now);
void nd_hand_in_faults(nd_member *member);

// Keeps the fault if it is the lowest so far, and ends the launch early.
void nd_note_failure(nd_member *member, nd_fault_record fault);

// barriers.c
// Sets the worker's `resumed` and `arrived`, and returns the barrier's number, or 0 if the group is over.
uint32_t nd_pick_barrier(nd_member *member, const nd_location *barriers, const uint32_t *awaited,
                         const uint32_t *masks);

// outcome.c
// Returns the index that the source would use for this offset in the object.
int64_t nd_element_at(const nd_run *run, const nd_memory_object *object, uint64_t offset);
void nd_describe_fault(const nd_run *run, nd_fault *fault, const nd_fault_record *record);
void nd_describe_outcome(nd_run *run, nd_outcome *outcome);
void nd_describe_failure(nd_outcome *outcome, nd_fault_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// reductions.c
void nd_start_reductions(nd_member *member);
void nd_merge_reductions(nd_member *member);

// scratch.c
// Gives the member zeroed local and private memory of its sizes. Returns NULL for want of memory.
struct nd_scratch *nd_take_scratch(nd_member *member);
void nd_return_scratch(struct nd_scratch *scratch);
