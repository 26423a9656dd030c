// The OpenMP threads that help whoever has parallel work.
#pragma once

#include <stdbool.h>

enum { ND_TEAM_MAX_SIZE = 256 };

// Counts the threads that can work at once, the caller included. That is the least of the affinity mask, the cgroups'
// quotas and OMP_NUM_THREADS. No other OMP_ variable counts.
unsigned nd_team_size(void);

typedef struct {
    // Runs at once on the caller as member 0, and on each other member that arrives before that call returns. So it
    // must take its share from a common pool until that is empty, and cannot count on any other member.
    void (*work)(void *context, unsigned member);
    void (*idle)(void *context); // Unless it is NULL, this is called often while the caller waits for the others.
    void *context;
    unsigned members; // At most this many take part.
    bool needs_all;   // The members wait for each other, so all of them must come while the caller works.
} nd_team_job;

// Returns when every member that joined is done. If the team is busy with another job, the caller works alone,
// or if the job needs all its members, with threads that are started for it.
void nd_team_run(const nd_team_job *job);
