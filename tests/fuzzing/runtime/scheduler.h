// Runs a kernel's work-items as coroutines, a group at a time, and lets them meet.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { LANES = 32, MOST_ITEMS = 1024 };

typedef struct {
    uint64_t size[3], local_size[3], offset[3];
} range;

typedef enum {
    IN_GROUP,  // all of the group that have not returned
    ON_PATH,   // those of the sub-group that reach the same line in the same turn of each loop
    WITH_MASK, // the lanes that a mask names and that have not returned, wherever they are
} company;

typedef struct {
    uint64_t local_id[3];
    uint32_t linear_id;
    int depth; // of the loops that it is in, counting those with sub-group functions
} work_item;

// Indexed by linear local id in a group, and by lane in a sub-group.
typedef struct {
    uint32_t count, own;
    bool is_present[MOST_ITEMS];
    uint64_t offers[MOST_ITEMS];
} meeting;

extern range launch;
extern uint64_t group_id[3], group_size[3];
extern work_item *self;
extern bool has_strayed;

// `key` is the line or the mask. The answer holds until the caller meets again.
const meeting *meet(company with, uint32_t key, uint64_t offer);

// Returns false if work-items wait for each other in vain.
bool run(const range *sizes, void (*kernel)(void **), void **arguments);
