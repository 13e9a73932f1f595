// For functions on pipes, reservations, queues and events. The compiler gives these handles plain types in programs
// (pipes and queues are global pointers, the others ulong), and so their functions have such types here.
#pragma once

// A function whose name is not mangled.
#define PLAIN __attribute__((weak))
// A function under the symbol that it has with the handles' own types.
#define NAMED(SYMBOL, R, NAME, ...)      \
    R NAME(__VA_ARGS__) __asm__(SYMBOL); \
    PLAIN R NAME(__VA_ARGS__)
