"""Random valid kernels, run in every tier and on another OpenCL driver. `python -m tests.fuzzing -h` says how."""
