// What watched code tells the runtime. It runs one work-item at a time, and a group's work-items from the first.
//
// Beside each value it keeps a taint: zero if the value is initialised, and else the runtime's note of the read that it
// came from. Arithmetic passes on the greatest of its operands' taints.
#pragma once

#include "compiler/worker.h"

enum {
    ND_WATCH_LOCATION_BITS = 20,
    ND_TAINT_CLEAN_BYTES = 0xFF, // a bit for each byte that is initialised after all, which only a plain move keeps
};

// Each takes three words. An address is zero if the access is out of range.
typedef enum {
    ND_WATCH_START = ND_SERVICE_WATCH, // local linear id, work-items in the group, group's linear id
    ND_WATCH_ARRIVE,                   // at a barrier of the whole group
    ND_WATCH_RESUME,                   // local linear id, when the turn passes to another work-item
    ND_WATCH_PASS,                     // for a sub-group's barrier the lanes that pass it
    ND_WATCH_LOAD,                     // address; returns the taint
    ND_WATCH_STORE,                    // address, taint, value
    ND_WATCH_EXCHANGE,                 // address, taint; returns the old one
    ND_WATCH_UPDATE,                   // the same, for an atomic whose result depends on what was there
    ND_WATCH_USE,                      // the taint of a value that decides a branch or an address, or is printed
    ND_WATCH_COPY,                     // whether the stores that follow copy a whole struct or array, padding and all
} nd_watch_service;
