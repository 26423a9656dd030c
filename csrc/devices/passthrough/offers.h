// Which of a driver's extensions, features and languages work through us.
#pragma once

#include "devices/passthrough/vendor.h"

bool nd_forwards_extension(const nd_vendor *vendor, const cl_name_version *extension);
bool nd_forwards_feature(const nd_vendor *vendor, const cl_name_version *feature);
bool nd_forwards_language(const nd_vendor *vendor, const cl_name_version *language);
