# What `cmake --install` puts in place, and the Debian package that `cpack` makes.

include(GNUInstallDirs)

install(TARGETS daftar COMPONENT program)
install(CODE [[
  set(folder "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share/bash-completion/completions")
  file(MAKE_DIRECTORY "${folder}")
  execute_process(COMMAND "$<TARGET_FILE:daftar>" completion bash OUTPUT_FILE "${folder}/daftar"
                  COMMAND_ERROR_IS_FATAL ANY)
]] COMPONENT manual)
install(DIRECTORY docs/ TYPE DOC COMPONENT manual)
install(DIRECTORY config/ DESTINATION "${CMAKE_INSTALL_DOCDIR}/examples" COMPONENT manual)

# These need the user that the package's scripts make, so a plain installation leaves them out.
install(FILES packaging/daftar.service DESTINATION /lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)
install(FILES packaging/daftar.yaml DESTINATION /etc/daftar COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_COMPONENTS_ALL program manual service)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Daftar project")
set(CPACK_PACKAGE_DESCRIPTION "One program with the broker, its command line, metrics and a console.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, init-system-helpers, procps")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND "${PROJECT_SOURCE_DIR}/packaging/")
include(CPack)
