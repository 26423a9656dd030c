// A stable radix sort, in two forms. One makes a pass over the whole array for each digit, lowest first. The other
// makes one pass, into buckets that fit in a cache, and then sorts each of those. The host defines:
//   T              the unsigned type as wide as an element
//   OFFSET         an unsigned type that holds the number of elements
//   INFINITY_BITS  if the elements are floating-point numbers
//   DIGIT_BITS     of a pass over the whole array
//   WITH_INDICES   1 if each element takes its original index along
//   SERIAL         the attributes of kernels in which each work-item walks a run of its own

#define SIGN ((T)1 << (8 * sizeof(T) - 1))

enum { DIGITS = 1 << DIGIT_BITS, BUCKET_DIGIT_BITS = 12, BUCKET_DIGITS = 1 << BUCKET_DIGIT_BITS, BLOCK = 8 };

// Where there are no indices yet, an element's index is its position.
typedef struct {
    global T *elements;
    global long *indices;
} room;

// Which bits of a key less `least` make a digit. With a `table`, the digit is what that gives for them.
typedef struct {
    T least;
    int shift;
    uint digits;
    global const uchar *table;
} digit_rule;

// Orders as NumPy does: the zeros are equal, and so are all NaNs, which come last.
static T key_of(T bits, T least) {
#ifdef INFINITY_BITS
    T negative = -(bits >> (8 * sizeof(T) - 1));
    bits = ((bits ^ (negative | SIGN)) - negative) | -(T)((T)(bits & ~SIGN) > INFINITY_BITS);
#endif
    return bits - least;
}

static uint digit_of(T bits, digit_rule rule) {
    T leading = key_of(bits, rule.least) >> rule.shift;
    return (rule.table ? rule.table[leading] : leading) & (rule.digits - 1);
}

static void tally(OFFSET *counts, global const T *elements, long i, long end, digit_rule rule) {
    for (uint digit = 0; digit < rule.digits; digit++)
        counts[digit] = 0;
#pragma unroll 4
    for (; i < end; i++)
        counts[digit_of(elements[i], rule)]++;
}

// All are read, then placed, then written, because a load may have to wait for the address of an earlier store.
__attribute__((always_inline))
static void move_block(room to, room from, long i, int size, OFFSET *next, digit_rule rule) {
    T elements[BLOCK];
    long indices[BLOCK];
    OFFSET places[BLOCK];
#pragma unroll
    for (int k = 0; k < size; k++) {
        elements[k] = from.elements[i + k];
        indices[k] = WITH_INDICES && from.indices ? from.indices[i + k] : i + k;
        places[k] = digit_of(elements[k], rule);
    }
#pragma unroll
    for (int k = 0; k < size; k++)
        places[k] = next[places[k]]++;
#pragma unroll
    for (int k = 0; k < size; k++) {
        to.elements[places[k]] = elements[k];
        if (WITH_INDICES)
            to.indices[places[k]] = indices[k];
    }
}

// `next` is where each digit's first element goes.
static void move(room to, room from, long i, long end, OFFSET *next, digit_rule rule) {
    for (; i + BLOCK <= end; i += BLOCK)
        move_block(to, from, i, BLOCK, next, rule);
    for (; i < end; i++)
        move_block(to, from, i, 1, next, rule);
}

// Each work-item takes a run of `length` elements. The counts lie digit by digit, so that their scan says where each
// run's share of each digit ends.
kernel SERIAL void count_digits(global const T *in, long count, long length, T least, int shift,
                                global const uchar *table, global uint *counts) {
    long run = get_global_id(0), runs = get_global_size(0);
    OFFSET own[DIGITS];
    tally(own, in, run * length, min(count, (run + 1) * length), (digit_rule){least, shift, DIGITS, table});
    for (int digit = 0; digit < DIGITS; digit++)
        counts[digit * runs + run] = own[digit];
}

kernel SERIAL void distribute(global const T *in, long count, long length, T least, int shift,
                              global const uchar *table, global const ulong *ends, global const long *indices_in,
                              global T *out, global long *indices_out) {
    long run = get_global_id(0), runs = get_global_size(0);
    OFFSET next[DIGITS];
    for (int digit = 0; digit < DIGITS; digit++)
        next[digit] = digit || run ? ends[digit * runs + run - 1] : 0;
    room to = {out, indices_out}, from = {(global T *)in, (global long *)indices_in};
    move(to, from, run * length, min(count, (run + 1) * length), next, (digit_rule){least, shift, DIGITS, table});
}

// The leading bits of one key in each `step`, from a place that no period in the data is likely to follow.
kernel void sample(global const T *in, long step, T least, int shift, global int *out) {
    ulong i = get_global_id(0);
    out[i] = key_of(in[i * step + mul_hi(i * 0x9e3779b97f4a7c15, (ulong)step)], least) >> shift;
}

static void move_by_digit(room to, room from, long count, T least, int shift) {
    digit_rule rule = {least, shift, BUCKET_DIGITS};
    OFFSET next[BUCKET_DIGITS], start = 0;
    tally(next, from.elements, 0, count, rule);
    for (int digit = 0; digit < BUCKET_DIGITS; digit++) {
        OFFSET size = next[digit];
        next[digit] = start;
        start += size;
    }
    move(to, from, 0, count, next, rule);
}

// Gives up once it has moved as many elements as there are.
static bool sort_by_insertion(room home, long count, T least) {
    long i = 1;
    for (long moves = 0; i < count && moves < count; i++) {
        T element = home.elements[i];
        long index = WITH_INDICES ? home.indices[i] : 0, at = i;
        for (; at > 0 && key_of(home.elements[at - 1], least) > key_of(element, least); at--, moves++) {
            home.elements[at] = home.elements[at - 1], home.elements[at - 1] = element;
            if (WITH_INDICES)
                home.indices[at] = home.indices[at - 1], home.indices[at - 1] = index;
        }
    }
    return i >= count;
}

typedef struct {
    long start, count, spare_start;
    T least;
    int bits; // that a key less `least` can have
} bucket;

// Each work-item sorts `share` buckets in turn, where they lie. The two leading digits leave most data all but sorted;
// the others are tried only if they did not.
kernel SERIAL void sort_buckets(global const bucket *buckets, int share, global T *elements, global long *indices,
                                global T *spare_elements, global long *spare_indices) {
    for (int i = 0; i < share; i++) {
        bucket b = buckets[get_global_id(0) * share + i];
        room home = {elements + b.start, indices + b.start};
        room spare = {spare_elements + b.spare_start, spare_indices + b.spare_start};
        for (int lowest = max(b.bits - 2 * BUCKET_DIGIT_BITS, 0); b.count > 1; lowest = 0) {
            for (int shift = lowest; shift < b.bits; shift += 2 * BUCKET_DIGIT_BITS) {
                move_by_digit(spare, home, b.count, b.least, shift);
                move_by_digit(home, spare, b.count, b.least, min(shift + BUCKET_DIGIT_BITS, b.bits - 1));
            }
            if (lowest == 0 || sort_by_insertion(home, b.count, b.least))
                break;
        }
    }
}
