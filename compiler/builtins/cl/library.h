// What every file of the library shares. It is included implicitly, after clang's opencl-c.h.
#pragma once

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define OVERLOAD __attribute__((overloadable))
// A function that other files and programs can call. `weak` keeps clang from inlining it while the library is built,
// so a vector function stays a few calls and a function behind a false fact is never linked.
#define BUILTIN __attribute__((overloadable, weak))
// A function that is inlined while the library is built.
#define HELPER static inline __attribute__((overloadable, always_inline))
// Declares a function whose result depends on its arguments alone.
#define PURE __attribute__((const))

#define PASTE(A, B) PASTE_EXPANDED(A, B)
#define PASTE_EXPANDED(A, B) A##B

// M(N, ...) for each vector width. FOR_WIDTHS starts with an empty N, so that T##N is the scalar type.
#define FOR_VECTORS(M, ...) M(2, __VA_ARGS__) M(3, __VA_ARGS__) M(4, __VA_ARGS__) M(8, __VA_ARGS__) M(16, __VA_ARGS__)
#define FOR_WIDTHS(M, ...) M(, __VA_ARGS__) FOR_VECTORS(M, __VA_ARGS__)

// M(T, ...) for each scalar type of a kind.
#define FOR_SIGNED(M, ...) M(char, __VA_ARGS__) M(short, __VA_ARGS__) M(int, __VA_ARGS__) M(long, __VA_ARGS__)
#define FOR_UNSIGNED(M, ...) M(uchar, __VA_ARGS__) M(ushort, __VA_ARGS__) M(uint, __VA_ARGS__) M(ulong, __VA_ARGS__)
#define FOR_INTEGERS(M, ...) FOR_SIGNED(M, __VA_ARGS__) FOR_UNSIGNED(M, __VA_ARGS__)
#define FOR_FLOATS(M, ...) M(half, __VA_ARGS__) M(float, __VA_ARGS__) M(double, __VA_ARGS__)
#define FOR_SCALARS(M, ...) FOR_INTEGERS(M, __VA_ARGS__) FOR_FLOATS(M, __VA_ARGS__)

// M(N, T, ...) for each width of T, as in FOR_INTEGERS(ALL_WIDTHS, M).
#define ALL_WIDTHS(T, M, ...) FOR_WIDTHS(M, T __VA_OPT__(, ) __VA_ARGS__)
#define ALL_VECTORS(T, M, ...) FOR_VECTORS(M, T __VA_OPT__(, ) __VA_ARGS__)

// M(SPACE, ...) for each address space that can be written, or read.
#define FOR_WRITABLE_SPACES(M, ...) \
    M(private, __VA_ARGS__) M(global, __VA_ARGS__) M(local, __VA_ARGS__) M(generic, __VA_ARGS__)
#define FOR_READABLE_SPACES(M, ...) FOR_WRITABLE_SPACES(M, __VA_ARGS__) M(constant, __VA_ARGS__)

// The integer types of T's size, with N lanes.
#define SIGNED(T, N) PASTE(SIGNED_##T, N)
#define UNSIGNED(T, N) PASTE(u, SIGNED(T, N))
#define SIGNED_char char
#define SIGNED_uchar char
#define SIGNED_short short
#define SIGNED_ushort short
#define SIGNED_half short
#define SIGNED_int int
#define SIGNED_uint int
#define SIGNED_float int
#define SIGNED_long long
#define SIGNED_ulong long
#define SIGNED_double long
#define BITS(T) ((int)sizeof(T) * 8)

// Reinterprets X as the type TYPE, which may itself be a macro.
#define AS(TYPE, X) __builtin_astype((X), TYPE)
// Converts each lane of X as a C cast does.
#define CAST(T, N, X) CAST_##N(PASTE(T, N), X)
#define CAST_(TYPE, X) ((TYPE)(X))
#define CAST_2(TYPE, X) __builtin_convertvector((X), TYPE)
#define CAST_3 CAST_2
#define CAST_4 CAST_2
#define CAST_8 CAST_2
#define CAST_16 CAST_2

// F(LANE, ...) for each lane of an N-wide vector, with commas between.
#define LANES(N, F, ...) LANES_##N(F, __VA_ARGS__)
#define LANES_2(F, ...) F(0, __VA_ARGS__), F(1, __VA_ARGS__)
#define LANES_3(F, ...) LANES_2(F, __VA_ARGS__), F(2, __VA_ARGS__)
#define LANES_4(F, ...) LANES_3(F, __VA_ARGS__), F(3, __VA_ARGS__)
#define LANES_8(F, ...) \
    LANES_4(F, __VA_ARGS__), F(4, __VA_ARGS__), F(5, __VA_ARGS__), F(6, __VA_ARGS__), F(7, __VA_ARGS__)
#define LANES_16(F, ...)                                                                                    \
    LANES_8(F, __VA_ARGS__), F(8, __VA_ARGS__), F(9, __VA_ARGS__), F(10, __VA_ARGS__), F(11, __VA_ARGS__), \
        F(12, __VA_ARGS__), F(13, __VA_ARGS__), F(14, __VA_ARGS__), F(15, __VA_ARGS__)

// Defines every vector form of `R NAME(A, B, C)` by calling the scalar form on each lane.
#define VECTORIZE_1(R, NAME, A) FOR_VECTORS(VECTOR_1, R, NAME, A)
#define VECTORIZE_2(R, NAME, A, B) FOR_VECTORS(VECTOR_2, R, NAME, A, B)
#define VECTORIZE_3(R, NAME, A, B, C) FOR_VECTORS(VECTOR_3, R, NAME, A, B, C)
#define VECTOR_1(N, R, NAME, A) \
    BUILTIN R##N NAME(A##N a) { return (R##N)(LANES(N, LANE_1, NAME)); }
#define VECTOR_2(N, R, NAME, A, B) \
    BUILTIN R##N NAME(A##N a, B##N b) { return (R##N)(LANES(N, LANE_2, NAME)); }
#define VECTOR_3(N, R, NAME, A, B, C) \
    BUILTIN R##N NAME(A##N a, B##N b, C##N c) { return (R##N)(LANES(N, LANE_3, NAME)); }
#define LANE_1(I, NAME) NAME(a[I])
#define LANE_2(I, NAME) NAME(a[I], b[I])
#define LANE_3(I, NAME) NAME(a[I], b[I], c[I])

// Declares libclc's own version of a built-in, as libclc_NAME.
#define LIBCLC(R, NAME, ...) OVERLOAD R libclc_##NAME(__VA_ARGS__);

#include "facts.h"
