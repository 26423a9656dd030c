# loader/libOpenCL.so.1, which `ndrange run` puts in the place of an ICD loader. It only brings in libndrange.so, where
# the dynamic linker then finds the API. A wheel holds no links, so the name that programs give to dlopen is a copy.

set(stand_in_folder ${PROJECT_BINARY_DIR}/loader)
set(stand_ins ${stand_in_folder}/libOpenCL.so.1 ${stand_in_folder}/libOpenCL.so)
add_custom_command(TARGET ndrange POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E make_directory ${stand_in_folder}
    COMMAND ${CMAKE_C_COMPILER} -shared -fPIC -nostdlib -O2 -s -isystem ${OPENCL_INCLUDE_DIR}
        -Wl,-soname,libOpenCL.so.1,-z,noexecstack,--version-script=${CMAKE_CURRENT_LIST_DIR}/stand_in.map
        ${CMAKE_CURRENT_LIST_DIR}/stand_in.c $<TARGET_FILE:ndrange> -o ${stand_in_folder}/libOpenCL.so.1
    COMMAND ${PATCHELF} --set-rpath $ORIGIN/.. ${stand_in_folder}/libOpenCL.so.1
    COMMAND ${CMAKE_COMMAND} -E copy ${stand_ins}
    BYPRODUCTS ${stand_ins}
    VERBATIM)
set_property(TARGET ndrange APPEND PROPERTY LINK_DEPENDS
    ${CMAKE_CURRENT_LIST_DIR}/stand_in.c ${CMAKE_CURRENT_LIST_DIR}/stand_in.map)
