# cmake -S . -B build -DCMAKE_PREFIX_PATH=<prefix> && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(halving LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(gpushim 0.1 REQUIRED)

add_executable(halving halving.cpp)
target_link_libraries(halving PRIVATE gpushim::gpushim)

add_executable(halving-static halving.cpp)
target_link_libraries(halving-static PRIVATE gpushim::static)
