// What the files of C11 atomics share.
#pragma once

#define UNPACK(...) __VA_ARGS__

// The forms that leave out the scope, or the order too.
#define SHORT_FORMS(R, NAME, PARAMETERS, ARGUMENTS)                                          \
    BUILTIN R NAME##_explicit(UNPACK PARAMETERS, memory_order order) {                       \
        return NAME##_explicit(UNPACK ARGUMENTS, order, memory_scope_device);                \
    }                                                                                        \
    BUILTIN R NAME(UNPACK PARAMETERS) {                                                      \
        return NAME##_explicit(UNPACK ARGUMENTS, memory_order_seq_cst, memory_scope_device); \
    }

#define OBJECT(T, SPACE) ((SPACE atomic_##T *)object)
