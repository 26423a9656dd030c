# Installs the stripped library in lib/, beside the shared libraries that would go with the toolchain, and include/.

install(TARGETS ndrange LIBRARY DESTINATION lib)
install(DIRECTORY include/ DESTINATION include OPTIONAL)
install(CODE "set(strip \"${CMAKE_STRIP}\")")
install(CODE [[
    set(destination "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib")
    execute_process(COMMAND ${strip} "${destination}/libndrange.so" COMMAND_ERROR_IS_FATAL ANY)
    file(GET_RUNTIME_DEPENDENCIES LIBRARIES "$<TARGET_FILE:ndrange>" RESOLVED_DEPENDENCIES_VAR dependencies
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|[a-z]+san)\\.so")
    foreach(dependency IN LISTS dependencies)
        # Wheels hold no links, so each is copied under the name that the library asks for.
        get_filename_component(name "${dependency}" NAME)
        file(REAL_PATH "${dependency}" file)
        file(INSTALL "${file}" DESTINATION "${destination}" RENAME "${name}" USE_SOURCE_PERMISSIONS)
    endforeach()
]])
