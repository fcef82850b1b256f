cmake_minimum_required(VERSION 4.4)
project(airlift_example C)
find_package(airlift 0.2 REQUIRED)

add_executable(compile compile.c)
target_link_libraries(compile PRIVATE airlift::airlift)

airlift_add_archive(shaders OUTPUT shaders.airlift SOURCES ../shaders CHIP a750)
