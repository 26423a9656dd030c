# Finds the dependencies. Defines the targets llvm_static and llvm_shared, and CLANG, the compiler for the builtins.
# llvm-config is asked rather than LLVM's CMake package, which insists on libraries that we never link.

function(require variable what)
    if(NOT ${variable})
        message(FATAL_ERROR "Cannot find ${what}. On Debian:\n"
            "  apt-get install llvm-22-dev libclang-22-dev clang-22 opencl-c-headers libsleef-dev zlib1g-dev libzstd-dev")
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
    ${ZLIB_LIBRARY} ${ZSTD_LIBRARY} ${CMAKE_DL_LIBS} m rt)
