// Launches on a driver's device.
#pragma once

#include "devices/passthrough/vendor.h"

cl_int nd_vendor_check_launch(cl_device_id device, const nd_command *command);
cl_int nd_vendor_start(cl_command_queue queue, const nd_command *command, nd_start start, nd_launch_in_flight **launch);
cl_int nd_vendor_finish(nd_launch_in_flight *launch, uint64_t times[ND_TIME_COUNT]);
