// What the runtime asks of the host's processor directly. This is the only file of the runtime that knows x86.
#pragma once

#include <stdbool.h>
#include <xmmintrin.h>

static inline void nd_spin_once(void) {
    _mm_pause();
}

// Rounds to nearest and masks exceptions. Returns the mode to restore.
static inline unsigned nd_enter_float_mode(bool flushes_denormals) {
    enum { DEFAULT_MODE = 0x1f80, FLUSHING = 0x8040, RAISED_FLAGS = 0x3f };
    unsigned mode = _mm_getcsr(), wanted = DEFAULT_MODE | (flushes_denormals ? FLUSHING : 0);
    if ((mode & ~RAISED_FLAGS) != wanted)
        _mm_setcsr(wanted);
    return mode;
}

static inline void nd_restore_float_mode(unsigned mode) {
    if (_mm_getcsr() != mode)
        _mm_setcsr(mode);
}
