# The C tests, linked with instrumented copies of our C. The builtins, the C++ and LLVM are the library's own.

set(CMAKE_EXPORT_COMPILE_COMMANDS OFF) # or clang-tidy would read each file three times

# Through this, a target gets the library's flags and dependencies but not its objects.
add_library(ndrange_settings INTERFACE)
target_link_libraries(ndrange_settings INTERFACE ndrange_objects)
file(GLOB c_tests CONFIGURE_DEPENDS tests/c/test_*.c)

function(add_sanitized_tests name sanitizers instrumented)
    set(stack csrc/host/stack.c)
    set(copies ${sources})
    list(FILTER copies INCLUDE REGEX "${instrumented}\\.c$")
    list(FILTER copies EXCLUDE REGEX ${stack})
    add_library(${name}_objects OBJECT EXCLUDE_FROM_ALL ${copies})
    target_link_libraries(${name}_objects PUBLIC ndrange_settings)
    target_compile_options(${name}_objects PUBLIC
        -fsanitize=${sanitizers} -fno-sanitize-recover=all -fno-omit-frame-pointer -Og)

    add_executable(${name} EXCLUDE_FROM_ALL tests/c/harness.c tests/c/sanitized/stack.c ${c_tests} ${ARGN}
        "$<FILTER:$<TARGET_OBJECTS:ndrange_objects>,EXCLUDE,(${instrumented}\\.c|${stack})\\.o$>")
    target_link_libraries(${name} PRIVATE ${name}_objects)
    target_link_options(${name} PRIVATE -fsanitize=${sanitizers} LINKER:--gc-sections,--build-id)
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
endfunction()

add_sanitized_tests(address_tests address,undefined "csrc/.*" tests/c/sanitized/allocations.c)
foreach(allocator malloc calloc realloc strdup strndup posix_memalign open_memstream)
    target_compile_definitions(address_tests_objects PRIVATE ${allocator}=scarce_${allocator})
endforeach()

# Apart from its loader, the compiler shares nothing between threads.
add_sanitized_tests(thread_tests thread "csrc/((api|base|core|devices|host)/.*|compiler/jit)")
