# Finds the dependencies. Defines the targets llvm_static, llvm_shared and bundled, and CLANG, for the builtins.
# llvm-config is asked rather than LLVM's CMake package, which insists on libraries that we never link.

function(require variable what)
    if(NOT ${variable})
        message(FATAL_ERROR "Cannot find ${what}. The lists in toolchain/ name Debian's and conda-forge's packages.")
    endif()
endfunction()

function(ask variable)
    execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    set(${variable} "${answer}" PARENT_SCOPE)
endfunction()

find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config NAMES_PER_DIR)
require(LLVM_CONFIG "LLVM 22")
ask(llvm_version ${LLVM_CONFIG} --version)
string(REGEX MATCH "^22\\." is_llvm_22 ${llvm_version})
require(is_llvm_22 "LLVM 22 (${LLVM_CONFIG} is ${llvm_version})")
ask(llvm_bin ${LLVM_CONFIG} --bindir)
ask(llvm_lib ${LLVM_CONFIG} --libdir)
ask(llvm_include ${LLVM_CONFIG} --includedir)

find_program(CLANG NAMES clang-22 clang PATHS ${llvm_bin} NO_DEFAULT_PATH)
require(CLANG "Clang 22")
find_library(CLANG_CODEGEN libclangCodeGen.a PATHS ${llvm_lib} NO_DEFAULT_PATH)
require(CLANG_CODEGEN "Clang 22's static libraries")
find_library(LLVM_SHARED NAMES LLVM-22 LLVM PATHS ${llvm_lib} NO_DEFAULT_PATH)
require(LLVM_SHARED "libLLVM")
find_path(OPENCL_INCLUDE_DIR CL/cl_icd.h)
require(OPENCL_INCLUDE_DIR "the OpenCL headers")
find_path(SLEEF_INCLUDE_DIR sleef.h)
find_library(SLEEF_LIBRARY sleef)
require(SLEEF_LIBRARY "SLEEF")
find_library(ZLIB_LIBRARY z)
require(ZLIB_LIBRARY "zlib")
find_library(ZSTD_LIBRARY zstd)
require(ZSTD_LIBRARY "zstd")
find_program(PATCHELF patchelf)
require(PATCHELF "patchelf")
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

# A conda compiler counts its environment as a system directory, though the loader does not search it.
list(APPEND CMAKE_BUILD_RPATH ${llvm_lib})

# lld links the library several times faster than GNU ld.
if(EXISTS ${llvm_bin}/ld.lld)
    add_link_options(-B${llvm_bin} -fuse-ld=lld)
endif()

add_library(llvm_headers INTERFACE)
target_include_directories(llvm_headers SYSTEM INTERFACE ${llvm_include})
target_compile_definitions(llvm_headers INTERFACE _GNU_SOURCE)
target_compile_options(llvm_headers INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti;-DNDEBUG>")

add_library(llvm_shared INTERFACE)
target_link_libraries(llvm_shared INTERFACE llvm_headers ${LLVM_SHARED})

set(archives CodeGen Frontend Driver Options Parse Serialization Sema APINotes Analysis AnalysisLifetimeSafety Edit
    ASTMatchers AST Support Lex Basic)
list(TRANSFORM archives REPLACE ".+" "libclang\\0.a")
ask(llvm_archives ${LLVM_CONFIG} --link-static --libnames
    native passes orcjit linker bitwriter coverage frontenddriver frontendhlsl frontendopenmp option windowsdriver)
separate_arguments(llvm_archives)
list(APPEND archives ${llvm_archives})
list(TRANSFORM archives PREPEND ${llvm_lib}/)
add_library(llvm_static INTERFACE)
target_link_libraries(llvm_static INTERFACE llvm_headers -Wl,--start-group ${archives} -Wl,--end-group
    ${CMAKE_DL_LIBS} m rt)

# libgomp acts on the environment as it loads, before any code of ours could step in. So our copy imports an empty one.
set(no_environment ${PROJECT_BINARY_DIR}/libnoenv-ndrange.so)
add_custom_command(OUTPUT ${no_environment}
    COMMAND ${CMAKE_C_COMPILER} -shared -fPIC -nostdlib -O2 -s -Wl,-soname,libnoenv-ndrange.so,-z,noexecstack
        ${CMAKE_CURRENT_LIST_DIR}/no_environment.c -o ${no_environment}
    COMMAND ${PATCHELF} --set-rpath $ORIGIN ${no_environment} # over the folder that conda's compiler adds
    DEPENDS ${CMAKE_CURRENT_LIST_DIR}/no_environment.c
    VERBATIM)
set(environment_imports getenv secure_getenv environ _environ __environ)
list(TRANSFORM environment_imports PREPEND "--clear-symbol-version;")

# The shared libraries that we need are copied, so that they outlive the toolchain, and renamed, since the loader
# would give a copy that kept its name to whatever else in the process asks for that library.
list(GET OpenMP_C_LIBRARIES 0 OPENMP_LIBRARY)
set(bundled_libraries ${no_environment})
foreach(library IN ITEMS ${SLEEF_LIBRARY} ${OPENMP_LIBRARY} ${ZLIB_LIBRARY} ${ZSTD_LIBRARY})
    get_filename_component(name ${library} NAME_WE)
    set(name ${name}-ndrange.so)
    set(copy ${PROJECT_BINARY_DIR}/${name})
    add_custom_command(OUTPUT ${copy}
        COMMAND ${CMAKE_STRIP} ${library} -o ${copy}
        COMMAND ${PATCHELF} --set-soname ${name} ${copy}
        DEPENDS ${library}
        VERBATIM)
    if(library STREQUAL OPENMP_LIBRARY)
        # The names keep their lengths, since patchelf renames symbols only from 0.18 on.
        add_custom_command(OUTPUT ${copy} APPEND
            COMMAND ${PATCHELF} ${environment_imports} ${copy}
            COMMAND env LC_ALL=C sed -i -e [[s/getenv\x00/nd_env\x00/g]] -e [[s/environ\x00/nd_vars\x00/g]] ${copy})
    endif()
    list(APPEND bundled_libraries ${copy})
endforeach()
add_custom_target(bundled_copies DEPENDS ${bundled_libraries})
add_library(bundled INTERFACE)
add_dependencies(bundled bundled_copies)
target_compile_options(bundled INTERFACE $<$<COMPILE_LANGUAGE:C>:${OpenMP_C_FLAGS}>)
# Only dlsym refers to SLEEF's functions.
target_link_libraries(bundled INTERFACE -Wl,--push-state,--no-as-needed ${bundled_libraries} -Wl,--pop-state)
