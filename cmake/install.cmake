# Installs the stripped library in lib/, beside the libraries that it needs, and our header in include/.

install(TARGETS ndrange LIBRARY DESTINATION lib)
install(PROGRAMS ${bundled_libraries} DESTINATION lib)
install(PROGRAMS ${stand_ins} DESTINATION lib/loader)
install(DIRECTORY include/ DESTINATION include)
# INSTALL_RPATH alone leaves the folder that conda's compiler adds.
install(CODE "
    set(library \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib/libndrange.so\")
    execute_process(COMMAND \"${CMAKE_STRIP}\" \"\${library}\" COMMAND_ERROR_IS_FATAL ANY)
    execute_process(COMMAND \"${PATCHELF}\" --set-rpath $ORIGIN \"\${library}\" COMMAND_ERROR_IS_FATAL ANY)")
