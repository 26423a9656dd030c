// An archive turns values into bytes, or bytes into values. One function can so describe a layout for both directions:
// each call below writes the value that it is given and returns it, or else ignores it and returns what it reads.
#pragma once

#include "base/arena.h"
#include "compiler/program.h"

typedef ND_LIST(char) nd_bytes;

// Puts `size` bytes at `offset`, which is at or past the end, with zeros before them.
void nd_put_bytes(nd_arena *arena, nd_bytes *to, size_t offset, const void *bytes, size_t size);

typedef struct {
    nd_arena *arena; // with `on_failure` set
    bool is_reading;
    bool is_damaged; // From then on, all that is read is zero or empty.
    nd_text unread;
    nd_bytes written;
} nd_archive;

uint64_t nd_archive_number(nd_archive *a, uint64_t number, uint64_t largest);
// What is read points into the archive's bytes, and is followed by a zero byte.
nd_text nd_archive_text(nd_archive *a, nd_text text);
const char *nd_archive_string(nd_archive *a, const char *string);
// Takes only the count, and in reading returns that many zeroed items. The caller goes on with each item.
void *nd_archive_array(nd_archive *a, const void *items, size_t *count, size_t size);

#define ND_ARCHIVE_NUMBER(a, field, largest) ((field) = (__typeof__(field))nd_archive_number(a, field, largest))
#define ND_ARCHIVE_EACH(a, item, list)                                                                                 \
    (list).items = nd_archive_array(a, (const void *)(list).items, &(list).count, sizeof *(list).items);               \
    (list).capacity = (list).count;                                                                                    \
    ND_EACH (item, list)
