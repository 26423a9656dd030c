# Compiles kernels/builtins/*.cl to packs of bitcode. Defines embedded_source, a C file that holds those packs,
# Clang's OpenCL header and our CUDA one, as csrc/compiler/frontend/embedded.h declares them.

add_executable(pack_builtins cmake/pack_builtins.cpp)
target_include_directories(pack_builtins PRIVATE csrc)
target_compile_options(pack_builtins PRIVATE -O0)
target_link_libraries(pack_builtins PRIVATE llvm_shared)

ask(clang_resources ${CLANG} -print-resource-dir)
set(opencl_header ${clang_resources}/include/opencl-c-base.h)
set(cuda_prelude prelude.h threads.h atomics.h maths.h intrinsics.h) # in the order in which a source reads them
list(TRANSFORM cuda_prelude PREPEND ${PROJECT_SOURCE_DIR}/kernels/cuda/)
set(include_cuda_prelude)
foreach(part IN LISTS cuda_prelude)
    string(APPEND include_cuda_prelude "        \".incbin \\\"${part}\\\"\\n\"\n")
endforeach()

# pack_builtins optimises. As in users' code, nothing is assumed about overflow, aliasing or null.
set(builtin_flags -cc1 -triple spir64 -x cl -cl-std=CL3.0 -finclude-default-header -fdeclare-opencl-builtins
    -internal-isystem ${clang_resources}/include -I ${PROJECT_SOURCE_DIR}/kernels -Wall -Wextra -Wno-unused-parameter
    -O2 -disable-llvm-passes -disable-lifetime-markers -no-enable-noundef-analysis -discard-value-names
    -ffp-contract=off -fwrapv -fwrapv-pointer -relaxed-aliasing -fno-delete-null-pointer-checks -fno-finite-loops
    -emit-llvm-bc)

file(GLOB builtin_sources CONFIGURE_DEPENDS kernels/builtins/*.cl)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/builtins)
set(packs)
set(include_packs)
foreach(source IN LISTS builtin_sources)
    get_filename_component(name ${source} NAME_WE)
    set(stem ${PROJECT_BINARY_DIR}/builtins/${name})
    add_custom_command(OUTPUT ${stem}.pack
        COMMAND ${CLANG} ${builtin_flags} -dependency-file ${stem}.d -MT builtins/${name}.pack ${source} -o ${stem}.bc
        COMMAND pack_builtins ${stem}.bc ${stem}.pack
        DEPENDS ${source} pack_builtins
        DEPFILE ${stem}.d
        BYPRODUCTS ${stem}.bc
        COMMENT "Building builtins ${name}.cl"
        VERBATIM)
    list(APPEND packs ${stem}.pack)
    string(APPEND include_packs "        \".incbin \\\"${stem}.pack\\\"\\n\"\n")
endforeach()

set(embedded_source ${PROJECT_BINARY_DIR}/embedded.c)
configure_file(cmake/embedded.c.in ${embedded_source} @ONLY)
set_source_files_properties(${embedded_source} PROPERTIES OBJECT_DEPENDS "${packs};${opencl_header};${cuda_prelude}")
add_custom_target(builtins DEPENDS ${packs})
