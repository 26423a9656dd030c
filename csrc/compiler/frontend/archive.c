#include "compiler/frontend/archive.h"

#include <string.h>

// A number takes seven bits of each byte, lowest first. The eighth says that more follow.
enum { DIGIT_BITS = 7, MORE = 1 << DIGIT_BITS };

void nd_put_bytes(nd_arena *arena, nd_bytes *to, size_t offset, const void *bytes, size_t size) {
    if (offset + size > to->capacity) {
        to->capacity = offset + size + to->capacity;
        char *larger = ND_NEW(arena, char, to->capacity);
        to->items = to->count ? memcpy(larger, to->items, to->count) : larger;
    }
    if (size)
        memcpy(to->items + offset, bytes, size);
    to->count = offset + size;
}

static void append(nd_archive *a, const void *bytes, size_t size) {
    nd_put_bytes(a->arena, &a->written, a->written.count, bytes, size);
}

static const char *take(nd_archive *a, size_t size) {
    a->unread = (nd_text){a->unread.bytes + size, a->unread.size - size};
    return a->unread.bytes - size;
}

static uint64_t read_number(nd_archive *a, uint64_t largest) {
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && a->unread.size && !a->is_damaged; shift += DIGIT_BITS) {
        uint64_t digit = (unsigned char)*take(a, 1);
        number |= digit % MORE << shift;
        if (digit < MORE && number <= largest)
            return number;
        a->is_damaged = digit < MORE;
    }
    a->is_damaged = true;
    return 0;
}

uint64_t nd_archive_number(nd_archive *a, uint64_t number, uint64_t largest) {
    if (a->is_reading)
        return read_number(a, largest);
    uint64_t rest = number;
    for (; rest >= MORE; rest >>= DIGIT_BITS)
        append(a, &(uint8_t){(uint8_t)(rest | MORE)}, 1);
    append(a, &(uint8_t){(uint8_t)rest}, 1);
    return number;
}

nd_text nd_archive_text(nd_archive *a, nd_text text) {
    size_t size = nd_archive_number(a, text.size, SIZE_MAX);
    if (!a->is_reading) {
        append(a, text.bytes, size);
        append(a, "", 1);
        return text;
    }
    a->is_damaged |= size >= a->unread.size || a->unread.bytes[size];
    return a->is_damaged ? (nd_text){"", 0} : (nd_text){take(a, size + 1), size};
}

const char *nd_archive_string(nd_archive *a, const char *string) {
    return nd_archive_text(a, (nd_text){string, a->is_reading ? 0 : strlen(string)}).bytes;
}

// Each item takes at least a byte, which bounds what damage can make us allocate.
void *nd_archive_array(nd_archive *a, const void *items, size_t *count, size_t size) {
    *count = nd_archive_number(a, *count, a->unread.size);
    return a->is_reading ? nd_arena_allocate(a->arena, *count, size) : (void *)items;
}
