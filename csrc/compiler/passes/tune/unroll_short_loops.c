// Unrolls in full the loops that are known to be short.
//
//     for (k = 0; k < 3; k++)
//         sum += w[k] * x[i + k];    =>    sum = sum + w[0] * x[i] + w[1] * x[i + 1] + w[2] * x[i + 2];
//
// Tables then fold to constants, private arrays become registers, and neighbouring loads can be interleaved. LLVM does
// the unrolling; this only chooses the loops, because LLVM's own limits know nothing of lanes or barriers.
#include "compiler/passes/passes.h"

#include "compiler/analysis/loops.h"

// The sizes count instructions after unrolling. More are worth it where counters index a private array, which may then
// become registers, or set the strides between barriers.
enum { UNROLLED_SIZE = 400, PROMISING_SIZE = 2000, DRAFT_SIZE = 500, MOST_TRIPS = 64 };

// Inner loops go first, unless it takes unrolling the outer one to know their lengths.
void nd_unroll_short_loops(nd_compilation *c) {
    const nd_flow *flow = nd_flow_create(c, c->function);
    ND_LIST(nd_unrolling) chosen = {0};
    ND_EACH (block, flow->blocks) {
        const nd_block *header = *block;
        unsigned trips = header->loop == header ? nd_known_trips(flow, header) : 0;
        if (!trips || trips > MOST_TRIPS)
            continue;
        nd_loop_survey s = nd_survey_loop(flow, header);
        bool is_short = trips <= 2 * ND_GUESSED_TRIPS || !s.has_other_inner_loop;
        if (s.has_fixed_inner_loop || (s.has_other_inner_loop && !s.is_promising) || !is_short ||
            s.size * trips > (s.is_promising ? PROMISING_SIZE : UNROLLED_SIZE))
            continue;
        if (nd_try_rewrite(c, s.size * trips <= DRAFT_SIZE ? ND_UNROLL_SHORT_LOOPS : ND_UNROLL_LARGE_LOOPS))
            ND_PUSH(&c->arena, chosen, (nd_unrolling){header->ref, trips});
    }
    ND_EACH (loop, chosen)
        nd_llvm_unroll(flow->facts, loop->header, loop->copies);
}
