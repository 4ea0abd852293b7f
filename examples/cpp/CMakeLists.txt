cmake_minimum_required(VERSION 3.21)
project(samebits_example LANGUAGES CXX)

find_package(samebits 0.1 REQUIRED)

add_executable(example main.cpp)
target_link_libraries(example PRIVATE samebits::samebits)
