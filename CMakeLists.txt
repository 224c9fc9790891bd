cmake_minimum_required(VERSION 3.18...4.0)
project(tabrl LANGUAGES CXX)

option(TABRL_WERROR "Treat warnings as errors" OFF)
option(TABRL_SANITIZE "Stop at any error of addresses or undefined behaviour (GCC and Clang)" OFF)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

pybind11_add_module(_core NO_EXTRAS csrc/bindings/module.cpp)
target_compile_features(_core PRIVATE cxx_std_20)
target_include_directories(_core PRIVATE csrc)

# A fused multiply-add rounds once where numba rounds twice, and the backends must agree bit for bit.
if(MSVC)
  target_compile_options(_core PRIVATE /fp:precise /W3 $<$<BOOL:${TABRL_WERROR}>:/WX>)
else()
  # Vectorising the short sums of scattered values makes them slower.
  target_compile_options(_core PRIVATE -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow
                                       $<$<CXX_COMPILER_ID:GNU>:-fno-tree-loop-vectorize>
                                       $<$<BOOL:${TABRL_WERROR}>:-Werror>)
endif()

if(TABRL_SANITIZE)
  # GCC leaves float-cast-overflow out of "undefined". Line tables are enough for a report, and build faster.
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  target_compile_options(_core PRIVATE ${sanitizers} -O1 -g1 -fno-omit-frame-pointer)
  target_compile_definitions(_core PRIVATE _GLIBCXX_ASSERTIONS)
  target_link_options(_core PRIVATE ${sanitizers})
endif()

install(TARGETS _core DESTINATION tabrl)
