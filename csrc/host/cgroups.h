// What the process's control groups allow it.
#pragma once

// Returns the cores' worth of time, rounded up, that the tightest quota of the process's cgroup and its ancestors
// grants, or LONG_MAX if there is none. `root` goes before every path: it is empty, except in tests.
long nd_cgroup_cores(const char *root);
