// Writes each mistake of a whole program to stderr once, however often its kernels are built and launched.
#include "devices/cpu/watch/state.h"

#include "base/numbers.h"

#include <stdio.h>
#include <string.h>

enum { MOST_FINDINGS = 4096 };

// This is FNV-1a.
static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

// The text counts too, since generated programs often share their kernels' names.
static uint64_t hash_line(uint64_t hash, const nd_module *module, const nd_location *location) {
    if (!location)
        return 0;
    size_t length = 0;
    const char *text = nd_module_source_line(module, location->file, location->line, &length);
    return hash_bytes(hash_bytes(hash, &location->line, sizeof location->line), text, length);
}

// The lines are added, because a race is the same whichever access came first.
static uint64_t hash_finding(const nd_kernel_ir *kernel, const nd_fault_record *finding) {
    uint64_t hash = hash_bytes(finding->kind, kernel->signature->name, strlen(kernel->signature->name));
    return hash_line(hash, kernel->module, finding->location) +
           hash_line(hash, kernel->module, finding->other_location);
}

// Returns the number of findings up to this one, or zero if it is known or there is no room for it.
static unsigned remember(uint64_t hash) {
    static _Atomic uint64_t known[MOST_FINDINGS];
    for (unsigned i = 0; i < MOST_FINDINGS; i++) {
        uint64_t other = 0;
        if (atomic_compare_exchange_strong(&known[i], &other, hash))
            return i + 1;
        if (other == hash)
            break;
    }
    return 0;
}

static bool was_logged_lately(nd_watch *watch, const nd_fault_record *finding) {
    struct nd_logged *entry =
        &watch->logged[((uintptr_t)finding->location / sizeof(nd_location) + finding->kind) % ND_COUNT(watch->logged)];
    bool is_same = entry->kind == finding->kind && entry->location == finding->location &&
                   entry->other_location == finding->other_location;
    *entry = (struct nd_logged){finding->kind, finding->location, finding->other_location};
    return is_same;
}

void nd_log_finding(nd_watch *watch, const nd_fault_record *finding) {
    unsigned count = was_logged_lately(watch, finding) ? 0 : remember(hash_finding(watch->run->kernel, finding));
    if (!count)
        return;
    nd_fault fault;
    nd_describe_fault(watch->run, &fault, finding);
    (void)fprintf(stderr, "ndrange: %s\n%s", fault.message,
                  count == MOST_FINDINGS ? "ndrange: no further mistakes will be shown\n" : "");
}
