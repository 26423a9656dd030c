// What watched code tells the runtime. It runs one work-item at a time, and a group's work-items from the first.
//
// Beside each value it keeps a taint: zero if the value is initialised, and else the runtime's note of the read that it
// came from. Arithmetic passes on the greatest of its operands' taints.
#pragma once

#include "compiler/worker.h"

enum {
    ND_WATCH_LOCATION_BITS = 20,
    // These bits of a taint mark the bytes that are initialised after all. Only a plain move keeps them.
    ND_TAINT_CLEAN_BYTES = 0xFF,
};

// Each service takes up to three words. An address is zero if the access is out of range.
typedef enum {
    ND_WATCH_START = ND_SERVICE_WATCH, // This takes the local linear id, the group's size and the group's linear id.
    ND_WATCH_ARRIVE,                   // A work-item has reached a barrier of the whole group.
    ND_WATCH_RESUME,                   // Another work-item runs now. This takes its local linear id.
    ND_WATCH_PASS,                     // A barrier was passed. For a sub-group's, this takes the lanes that passed it.
    ND_WATCH_LOAD,                     // This takes an address, and returns its taint.
    ND_WATCH_STORE,                    // This takes an address, a taint and a value.
    ND_WATCH_EXCHANGE,                 // This takes an address and a taint, and returns the old taint.
    ND_WATCH_UPDATE,                   // This is the same, for an atomic whose result depends on what was there.
    ND_WATCH_USE,                      // This takes the taint of what decides a branch or an address, or is printed.
    ND_WATCH_COPY,                     // This takes whether the next stores copy a whole struct or array, with padding.
} nd_watch_service;
