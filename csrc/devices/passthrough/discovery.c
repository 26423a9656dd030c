// Finds the installed drivers as an ICD loader does. Calling a loader instead could lead back to us.
#include "base/numbers.h"
#include "devices/passthrough/vendor.h"
#include "host/library.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VENDORS_FOLDER "/etc/OpenCL/vendors"
// `ndrange icd --install` has Python name this folder, which adds us to the usual drivers and is no user's choice.
#define MERGED_FOLDER "/ndrange-vendors/"
#define NVIDIA_LIBRARY "libnvidia-opencl.so.1"

// These belong to cl_khr_icd 2.0, which older headers lack.
#define ICD2_TAG ((intptr_t)0x4F50454E434C3331)
typedef void *(*address_for_platform)(cl_platform_id platform, const char *name);

typedef void *(*extension_address)(const char *name);
typedef cl_int (*platform_lister)(cl_uint capacity, cl_platform_id *platforms, cl_uint *count);

enum { MAX_LIBRARIES = 64, MAX_PLATFORMS = 16 };

static struct {
    cl_device_id devices[ND_MAX_LOCATIONS - 1];
    cl_uint count;
    char problems[4096];
    void *libraries[MAX_LIBRARIES];
    size_t library_count;
    bool names_nvidia, is_orphaned;
    atomic_bool is_complete;
} found;

static void note_problem(const char *subject, const char *reason) {
    size_t used = strlen(found.problems);
    (void)snprintf(found.problems + used, sizeof found.problems - used, "%s: %s\n", subject, reason);
}

static void *find_function(void *library, const char *name) {
    extension_address ask = (extension_address)dlsym(library, "clGetExtensionFunctionAddress");
    void *address = ask ? ask(name) : NULL;
    return address ? address : dlsym(library, name);
}

// An ICD 2 driver puts a tag in two slots of its table, and may leave the rest empty.
static cl_int read_table(void *library, cl_platform_id platform, cl_icd_dispatch *cl) {
    const cl_icd_dispatch *table = *(const cl_icd_dispatch **)platform;
    bool is_tagged = (intptr_t)table->clGetPlatformIDs == ICD2_TAG;
    ND_REQUIRE(is_tagged == ((intptr_t)table->clUnloadCompiler == ICD2_TAG), CL_INVALID_PLATFORM,
               "its dispatch table has only one of the two tags of cl_khr_icd 2.0");
    address_for_platform ask = NULL;
    if (is_tagged) {
        ask = (address_for_platform)find_function(library, "clIcdGetFunctionAddressForPlatformKHR");
        // The second function is not called, as the dispatch data belongs to a loader that may be in the process too.
        ND_REQUIRE(ask && find_function(library, "clIcdSetPlatformDispatchDataKHR"), CL_INVALID_PLATFORM,
                   "it has the tags of cl_khr_icd 2.0 but not its functions");
    }
#define TAKE(name) cl->name = ask ? (__typeof__(cl->name))ask(platform, #name) : table->name;
#define NEED(name) TAKE(name) ND_REQUIRE(cl->name, CL_INVALID_PLATFORM, "it lacks " #name);
    NEED(clGetPlatformInfo)
    char text[1024] = "";
    cl->clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof text, text, NULL);
    unsigned version = nd_parse_version(text);
    ND_REQUIRE(version >= 120, CL_INVALID_PLATFORM, "its version is '%.100s', but OpenCL 1.2 is needed", text);
    ND_DRIVER_CALLS(NEED)
    if (version >= 200) {
        ND_DRIVER_CALLS_OF_2_0(TAKE)
    }
    if (version >= 210) {
        ND_DRIVER_CALLS_OF_2_1(TAKE)
    }
    // Before 2.1 it belonged to an extension.
    if (!cl->clGetKernelSubGroupInfo) {
        TAKE(clGetExtensionFunctionAddressForPlatform)
        if (cl->clGetExtensionFunctionAddressForPlatform)
            cl->clGetKernelSubGroupInfo =
                cl->clGetExtensionFunctionAddressForPlatform(platform, "clGetKernelSubGroupInfoKHR");
    }
    return CL_SUCCESS;
}

static cl_int add_devices(const char *name, const cl_icd_dispatch *cl, cl_platform_id platform) {
    cl_device_id ids[ND_MAX_LOCATIONS];
    cl_uint count = 0;
    cl_int status = cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, ND_COUNT(ids), ids, &count);
    ND_REQUIRE(status == CL_SUCCESS && count, CL_DEVICE_NOT_FOUND, "it found no device (%s)",
               ndrange_error_name(status));
    for (cl_uint i = 0; i < count; i++) {
        ND_REQUIRE(found.count < ND_COUNT(found.devices), CL_OUT_OF_RESOURCES, "only %zu devices can be used",
                   ND_COUNT(found.devices));
        cl_device_id device = nd_vendor_device_create(cl, platform, ids[i], found.count + 1);
        if (device)
            found.devices[found.count++] = device;
        else
            note_problem(name, ndrange_last_error());
    }
    return CL_SUCCESS;
}

static cl_int add_platform(const char *name, void *library, cl_platform_id platform) {
    cl_icd_dispatch *cl = calloc(1, sizeof *cl);
    ND_REQUIRE_MEMORY(cl);
    cl_uint before = found.count;
    cl_int status = read_table(library, platform, cl);
    if (status == CL_SUCCESS)
        status = add_devices(name, cl, platform);
    if (found.count == before)
        free(cl);
    return status;
}

static void add_platforms(const char *name, void *library) {
    platform_lister list = (platform_lister)find_function(library, "clIcdGetPlatformIDsKHR");
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    if (!list)
        note_problem(name, "it is not an OpenCL driver: it lacks clIcdGetPlatformIDsKHR");
    else if (list(0, NULL, &count) != CL_SUCCESS || !(count = ND_MIN(count, MAX_PLATFORMS)) ||
             list(count, platforms, NULL) != CL_SUCCESS)
        note_problem(name, "it offers no platform; its hardware or kernel module may be missing");
    else
        for (cl_uint i = 0; i < count; i++)
            if (add_platform(name, library, platforms[i]) != CL_SUCCESS)
                note_problem(name, ndrange_last_error());
}

// No library is ever closed, since drivers start threads.
static void load(const char *name, bool is_guess) {
    found.names_nvidia |= strstr(name, "libnvidia-opencl") != NULL;
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        if (!is_guess)
            note_problem(name, dlerror());
        return;
    }
    bool is_known = dlsym(library, "ndrange_last_error"); // It is some copy of ourselves.
    for (size_t i = 0; i < found.library_count; i++)
        is_known |= found.libraries[i] == library;
    if (is_known || found.library_count == MAX_LIBRARIES)
        return;
    found.libraries[found.library_count++] = library;
    add_platforms(name, library);
}

static void read_icd_file(const char *path) {
    char line[PATH_MAX] = "";
    FILE *file = fopen(path, "re");
    if (!file) {
        note_problem(path, strerror(errno));
        return;
    }
    size_t length = fgets(line, sizeof line, file) ? strlen(line) : 0;
    (void)fclose(file);
    while (length && strchr(" \t\r\n", line[length - 1]))
        line[--length] = '\0';
    if (length)
        load(line, false);
    else
        note_problem(path, "it names no library");
}

static bool is_icd_name(const char *name) {
    const char *suffix = strrchr(name, '.');
    return suffix && !strcmp(suffix, ".icd");
}

// Returns false if there is no such folder.
static bool read_folder(const char *folder) {
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        if (is_icd_name(entries[i]->d_name) &&
            snprintf(path, sizeof path, "%s/%s", folder, entries[i]->d_name) < (int)sizeof path)
            read_icd_file(path);
        free(entries[i]);
    }
    if (count >= 0)
        free((void *)entries);
    return count >= 0;
}

static void read_environment(const char *prefix, size_t length) {
    char folder[PATH_MAX];
    if (length && snprintf(folder, sizeof folder, "%.*s" VENDORS_FOLDER, (int)length, prefix) < (int)sizeof folder)
        read_folder(folder);
}

// Reads the environments that are activated, and the one into which we are installed.
static void read_environments(void) {
    static const char *const variables[] = {"CONDA_PREFIX", "VIRTUAL_ENV"};
    for (size_t i = 0; i < ND_COUNT(variables); i++) {
        const char *prefix = secure_getenv(variables[i]);
        read_environment(prefix, prefix ? strlen(prefix) : 0);
    }
    const char *own = nd_own_path(), *packages = own ? strstr(own, "/lib/python") : NULL;
    if (packages)
        read_environment(own, (size_t)(packages - own));
}

static void load_each(const char *list) {
    for (size_t length; list && *list; list += length + (list[length] == ':')) {
        char name[PATH_MAX];
        length = strcspn(list, ":");
        if (length && snprintf(name, sizeof name, "%.*s", (int)length, list) < (int)sizeof name)
            load(name, false);
    }
}

static void become_orphan(void) {
    found.is_orphaned = true;
}

bool nd_drivers_are_orphaned(void) {
    return found.is_orphaned;
}

static void search(void) {
    load_each(secure_getenv("OCL_ICD_FILENAMES"));
    const char *chosen = secure_getenv("OCL_ICD_VENDORS");
    if (!chosen || !*chosen || strstr(chosen, MERGED_FOLDER)) {
        read_folder(VENDORS_FOLDER);
        read_environments();
        if (!found.names_nvidia) // Containers often have the library and no file for it.
            load(NVIDIA_LIBRARY, true);
    } else if (is_icd_name(chosen)) {
        read_icd_file(chosen);
    } else if (!read_folder(chosen)) {
        load(chosen, false);
    }
}

static void discover(void) {
    const char *wish = getenv("NDRANGE_VENDORS");
    if (!found.is_orphaned && !(wish && !strcmp(wish, "0"))) {
        pthread_atfork(NULL, NULL, become_orphan);
        search();
    }
    found.is_complete = true;
}

nd_vendors nd_vendor_devices(bool may_load) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (may_load)
        pthread_once(&once, discover);
    return found.is_complete ? (nd_vendors){found.count, found.devices, found.problems} : (nd_vendors){.problems = ""};
}
