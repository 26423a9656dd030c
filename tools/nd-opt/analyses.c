#include "analyses.h"

#include "compiler/analysis/linear.h"

#include <stdio.h>

static void print_form(const nd_linear *form) {
    printf(" = %ld", form->constant);
    for (unsigned i = 0; i < form->count; i++)
        printf(" + %ld * %s", form->terms[i].scale,
               *nd_name_of(form->terms[i].value) ? nd_name_of(form->terms[i].value) : "?");
    printf("%s%s", form->may_wrap ? ", may wrap" : "", form->wraps_at_zero ? " at zero" : "");
}

void print_integers(nd_compilation *c) {
    ND_EACH_FUNCTION(function, c->scalar) {
        const nd_flow *flow = nd_flow_create(c, function);
        nd_ranges *ranges = nd_ranges_create(c, flow);
        ND_EACH (block, flow->blocks)
            ND_EACH_INSTRUCTION (value, (*block)->ref) {
                if (!*nd_name_of(value) || !nd_is_kind(value, LLVMIntegerTypeKind) || nd_bits(LLVMTypeOf(value)) > 64)
                    continue;
                nd_interval range = nd_range_at(ranges, value, *block);
                nd_linear form;
                printf("; %s in [%ld, %ld]", nd_name_of(value), range.low, range.high);
                if (nd_linearise(value, (nd_linear_rules){.ranges = ranges, .block = *block}, &form))
                    print_form(&form);
                putchar('\n');
            }
    }
}
