"""Random valid kernels, whose answers in every tier are compared with GCC's. `python -m tests.fuzzing -h` says how."""
