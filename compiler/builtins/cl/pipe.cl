// Pipes, under the names that clang calls. trefoil_protocol::pipe describes their memory.
//
// A kernel only reads or only writes a pipe, and the driver never runs two that share one at the same time. So the
// other end stands still, a reservation is one atomic on this end's counter, and a commit has nothing left to do.
#include "handles.h"

typedef struct {
    atomic_uint written, read;
    uint max_packets, packet_bytes, mask;
    uchar packets[] __attribute__((aligned(128)));
} Pipe;

// The number of the first packet, above a bit that tells it from CLK_NULL_RESERVE_ID.
typedef ulong Reservation;
#define VALID (1ul << 32)

// So many work-items as can run at once, each adding this much, do not overflow a counter.
#define MOST_ADDED 1024

#define RELAXED memory_order_relaxed, memory_scope_device

// The one addition that passes the limit first is taken back, along with all that followed it.
HELPER Reservation reserve(global atomic_uint *end, uint limit, uint count) {
    for (;;) {
        uint start = atomic_load_explicit(end, RELAXED);
        if ((int)(limit - start) < 0) continue;
        if (count > limit - start) return 0;
        if (count > MOST_ADDED) {
            if (atomic_cmpxchg((global uint *)end, start, start + count) == start) return VALID | start;
            continue;
        }
        start = atomic_fetch_add_explicit(end, count, RELAXED);
        int room = limit - start;
        if (room >= (int)count) return VALID | start;
        if (room >= 0) atomic_store_explicit(end, start, RELAXED);
    }
}

// Packets that are larger than the pipe's would overrun it.
PLAIN Reservation __reserve_read_pipe(global Pipe *p, uint count, uint bytes, uint align) {
    return bytes > p->packet_bytes ? 0 : reserve(&p->read, *(global uint *)&p->written, count);
}

PLAIN Reservation __reserve_write_pipe(global Pipe *p, uint count, uint bytes, uint align) {
    return bytes > p->packet_bytes ? 0 : reserve(&p->written, *(global uint *)&p->read + p->max_packets, count);
}

// The casts tell the alignment. Inlining leaves one of them.
#define COPY_AS(T) \
    if (align >= sizeof(T)) return (void)__builtin_memcpy((generic T *)to, (const generic T *)from, bytes);
HELPER void copy(generic void *to, const generic void *from, uint bytes, uint align) {
    COPY_AS(uint4) COPY_AS(uint2) COPY_AS(uint) COPY_AS(ushort) COPY_AS(uchar)
}

HELPER global uchar *packet(global Pipe *p, Reservation id, uint index, uint bytes) {
    return p->packets + (ulong)(((uint)id + index) & p->mask) * bytes;
}

PLAIN int __read_pipe_4(global Pipe *p, Reservation id, uint index, generic void *to, uint bytes, uint align) {
    if (!(id & VALID)) return -1;
    copy(to, packet(p, id, index, bytes), bytes, align);
    return 0;
}

PLAIN int __write_pipe_4(global Pipe *p, Reservation id, uint index, const generic void *from, uint bytes, uint align) {
    if (!(id & VALID)) return -1;
    copy(packet(p, id, index, bytes), from, bytes, align);
    return 0;
}

#define END(NAME, ACCESS)                                                                                         \
    PLAIN int __##NAME##_pipe_2(global Pipe *p, generic void *data, uint bytes, uint align) {                     \
        return __##NAME##_pipe_4(p, __reserve_##NAME##_pipe(p, 1, bytes, align), 0, data, bytes, align);          \
    }                                                                                                             \
    PLAIN Reservation __work_group_reserve_##NAME##_pipe(global Pipe *p, uint count, uint bytes, uint align) {    \
        Reservation id = get_local_linear_id() == 0 ? __reserve_##NAME##_pipe(p, count, bytes, align) : 0;        \
        return work_group_broadcast(id, 0, 0, 0);                                                                 \
    }                                                                                                             \
    PLAIN Reservation __sub_group_reserve_##NAME##_pipe(global Pipe *p, uint count, uint bytes, uint align) {     \
        Reservation id = get_sub_group_local_id() == 0 ? __reserve_##NAME##_pipe(p, count, bytes, align) : 0;     \
        return sub_group_broadcast(id, 0);                                                                        \
    }                                                                                                             \
    PLAIN void __commit_##NAME##_pipe(global Pipe *p, Reservation id, uint bytes, uint align) {}                  \
    PLAIN void __work_group_commit_##NAME##_pipe(global Pipe *p, Reservation id, uint bytes, uint align) {}       \
    PLAIN void __sub_group_commit_##NAME##_pipe(global Pipe *p, Reservation id, uint bytes, uint align) {}        \
    PLAIN uint __get_pipe_max_packets_##ACCESS(global Pipe *p, uint bytes, uint align) { return p->max_packets; } \
    PLAIN uint __get_pipe_num_packets_##ACCESS(global Pipe *p, uint bytes, uint align) {                          \
        int held = atomic_load_explicit(&p->written, RELAXED) - atomic_load_explicit(&p->read, RELAXED);          \
        return clamp(held, 0, (int)p->max_packets);                                                               \
    }
END(read, ro)
END(write, wo)

NAMED("_Z19is_valid_reserve_id13ocl_reserveid", bool, is_valid, Reservation id) { return id & VALID; }
PLAIN Reservation __null_reserve_id(void) { return 0; }
