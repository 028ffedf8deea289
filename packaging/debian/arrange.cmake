# Run by CPack on the staged tree: what Debian wants differently from a plain prefix.

if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
set(share "${CPACK_TEMPORARY_DIRECTORY}/usr/share")
set(doc "${share}/doc/cudasmoke")

file(MAKE_DIRECTORY "${CPACK_TEMPORARY_DIRECTORY}/etc/default")
file(RENAME "${share}/cudasmoke/cudasmoke.default"
            "${CPACK_TEMPORARY_DIRECTORY}/etc/default/cudasmoke")
file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")
file(RENAME "${doc}/LICENSE" "${doc}/copyright")

file(WRITE "${share}/lintian/overrides/cudasmoke"
     "# It looks there, under any root, for which packages brought CUDA and cuDNN.\n"
     "cudasmoke: uses-dpkg-database-directly\n")

string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE "${doc}/changelog"
     "cudasmoke (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
     "  * Release ${CPACK_PACKAGE_VERSION}.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${now}\n")
file(GLOB pages "${share}/man/man1/*.1")
execute_process(COMMAND gzip -9n "${doc}/changelog" ${pages} COMMAND_ERROR_IS_FATAL ANY)
