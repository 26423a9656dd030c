# libndrange.so, the OpenCL implementation, without Python. To use a conda environment's toolchain, name it in
# CMAKE_PREFIX_PATH and its compilers in CC and CXX.
cmake_minimum_required(VERSION 3.20)
project(ndrange LANGUAGES NONE)
if(NOT "${CMAKE_SYSTEM_NAME} ${CMAKE_SYSTEM_PROCESSOR}" STREQUAL "Linux x86_64")
    message(FATAL_ERROR
        "ndrange runs only on Linux on x86-64, and this is ${CMAKE_SYSTEM_NAME} on ${CMAKE_SYSTEM_PROCESSOR}")
endif()
enable_language(C CXX)

set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
    add_compile_options(-O2 -g1)
endif()
add_compile_options(-Wall -Wextra)

include(cmake/toolchain.cmake)
include(cmake/embedded.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS csrc/*.c csrc/*.cpp)
add_library(ndrange_objects OBJECT ${sources} ${embedded_source})
target_include_directories(ndrange_objects PUBLIC csrc include kernels)
target_include_directories(ndrange_objects SYSTEM PUBLIC ${OPENCL_INCLUDE_DIR} ${SLEEF_INCLUDE_DIR})
file(STRINGS pyproject.toml version REGEX "^version = ")
string(REGEX MATCH "\".*\"" version ${version})
target_compile_definitions(ndrange_objects PUBLIC CL_TARGET_OPENCL_VERSION=300 ND_VERSION=${version})
target_compile_options(ndrange_objects PRIVATE -ffunction-sections -fdata-sections -fno-semantic-interposition)
target_link_libraries(ndrange_objects PUBLIC llvm_static bundled Threads::Threads)

set(act_on_list _ZN5clang4Sema13ActOnInitListENS_14SourceLocationEN4llvm15MutableArrayRefIPNS_4ExprEEES1_)
set_source_files_properties(csrc/compiler/llvm/clang_sizes.cpp PROPERTIES
    COMPILE_DEFINITIONS ND_ACT_ON_LIST="${act_on_list}")
target_link_options(ndrange_objects PUBLIC LINKER:--wrap=${act_on_list},--wrap=__cxa_atexit)

set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
add_library(ndrange SHARED)
target_link_libraries(ndrange PRIVATE ndrange_objects)
target_include_directories(ndrange INTERFACE include ${OPENCL_INCLUDE_DIR})
# -Bsymbolic keeps the dispatch table from resolving to the ICD loader's functions of the same names. Our threads may
# outlive a dlclose, hence nodelete. The build id is part of the cache's keys.
target_link_options(ndrange PRIVATE -static-libstdc++ -static-libgcc
    LINKER:--version-script=${exports},-Bsymbolic,--build-id,--gc-sections,-z,nodelete,-z,noexecstack)
if(NOT CMAKE_C_FLAGS MATCHES -fsanitize)
    target_link_options(ndrange PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(ndrange PROPERTIES LINKER_LANGUAGE CXX LINK_DEPENDS ${exports} INSTALL_RPATH $ORIGIN)

file(GLOB nd_opt_sources CONFIGURE_DEPENDS tools/nd-opt/*.c)
add_executable(nd-opt EXCLUDE_FROM_ALL ${nd_opt_sources})
target_link_libraries(nd-opt PRIVATE ndrange_objects)
target_link_options(nd-opt PRIVATE LINKER:--gc-sections,--build-id)
set_target_properties(nd-opt PROPERTIES LINKER_LANGUAGE CXX)

include(cmake/stand_in.cmake)
include(cmake/install.cmake)
include(cmake/sanitizers.cmake)
