cmake_minimum_required(VERSION 3.20)
project(Finder LANGUAGES NONE)

# Twice, as two folders of one project might.
find_package(Norm ${WANTED} REQUIRED)
find_package(Norm ${WANTED} REQUIRED)

get_target_property(compiler Norm::norm-compile LOCATION)
get_target_property(plugin Norm::plugin LOCATION)
foreach(path IN ITEMS "${compiler}" "${plugin}" "${Norm_IRDL_FILE}")
  if(EXISTS "${path}")
    message(STATUS "${path} exists")
  endif()
endforeach()
