# A user's project, which tests/ship/release builds outside the checkout.
cmake_minimum_required(VERSION 3.16)
project(consumer C CXX)

find_package(PkgConfig REQUIRED)
pkg_check_modules(NUDGE REQUIRED IMPORTED_TARGET nudge)

add_executable(prefork prefork.c)
target_link_libraries(prefork PkgConfig::NUDGE)

add_executable(echo echo.cc)
set_target_properties(echo PROPERTIES CXX_STANDARD 11)
target_compile_options(echo PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Werror)
target_link_libraries(echo PkgConfig::NUDGE)
