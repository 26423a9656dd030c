// The CPU device's side of the back-end table.
#pragma once

#include "compiler/program.h"
#include "core/device.h"
#include "devices/cpu/launch.h"

typedef struct {
    nd_binary binary;
    nd_program *program;
    nd_cpu_program *code; // This is NULL unless the binary is built.
} nd_cpu_binary;

cl_int nd_cpu_make_binary(cl_device_id device, const nd_recipe *recipe, nd_binary **binary, char **log);
size_t nd_cpu_save_binary(const nd_binary *binary, void *bytes);
void nd_cpu_destroy_binary(nd_binary *binary);

void nd_cpu_anticipate(cl_device_id device, const nd_command *command);
cl_int nd_cpu_submit(cl_device_id device, const nd_command *command, const nd_poll *poll, nd_outcome *outcome);

// Copies a box of bytes, or with a pattern, fills it. The sides of a copy may overlap.
void nd_cpu_transfer(const nd_transfer *transfer, const nd_argument *pattern, unsigned threads);
