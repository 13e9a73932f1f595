// Device-side enqueue. Kernels write records and events, and the driver acts on them once the kernels have ended.
// trefoil_protocol::enqueue has these structures too.
#include "handles.h"

#define EVENTS 4096
#define MARKER UINT_MAX

typedef struct {
    atomic_uint references;
    atomic_int status;
    global ulong *wanted_at;
    ulong times[2];
} Event;

typedef struct {
    global uint *default_queue;
    uint max_block_items, max_block[3], local_bytes;
    atomic_uint events_tried;
    Event events[EVENTS];
} Mailbox;

typedef struct {
    uint bytes, sender, block, event;
    uint dimensions, waits, locals, literal_bytes;
    ulong offset[3], size[3], group[3];
    ulong lists[];
} Record;

// An event's place in the mailbox, counted from 1.
typedef ulong Handle;

PURE global Mailbox *__trefoil_mailbox(void);
PURE uint __trefoil_launch_number(void);
global uint *__claim_record(global uint *buffer, uint bytes);

#define RELAXED memory_order_relaxed, memory_scope_device

HELPER global Event *event_of(Handle handle) { return &__trefoil_mailbox()->events[handle - 1]; }

NAMED("_Z14is_valid_event12ocl_clkevent", bool, is_valid, Handle handle) {
    return handle - 1 < EVENTS && atomic_load_explicit(&event_of(handle)->references, RELAXED) > 0;
}

NAMED("_Z12retain_event12ocl_clkevent", void, retain, Handle handle) {
    if (is_valid(handle)) atomic_fetch_add_explicit(&event_of(handle)->references, 1, RELAXED);
}

NAMED("_Z13release_event12ocl_clkevent", void, release, Handle handle) {
    if (is_valid(handle)) atomic_fetch_sub_explicit(&event_of(handle)->references, 1, memory_order_release);
}

// Each search starts one place further on. It gives 0 if all events are in use.
NAMED("_Z17create_user_eventv", Handle, create, void) {
    uint start = atomic_fetch_add_explicit(&__trefoil_mailbox()->events_tried, 1, RELAXED);
    _Pragma("nounroll") for (uint step = 0; step < EVENTS; step++) {
        Handle handle = (start + step) % EVENTS + 1;
        global Event *event = event_of(handle);
        uint unused = 0;
        if (atomic_compare_exchange_strong_explicit(&event->references, (private uint *)&unused, 1,
                                                    memory_order_acquire, RELAXED)) {
            atomic_store_explicit(&event->status, CL_SUBMITTED, RELAXED);
            return handle;
        }
    }
    return 0;
}

NAMED("_Z21set_user_event_status12ocl_clkeventi", void, set_status, Handle handle, int status) {
    if (is_valid(handle)) atomic_store_explicit(&event_of(handle)->status, status, RELAXED);
}

// For a command that has yet to complete, the driver has the times stored, and then releases the event.
NAMED("_Z28capture_event_profiling_info12ocl_clkeventiPU3AS1v", void, capture, Handle handle, int name,
      global ulong *value) {
    if (!is_valid(handle) || !value) return;
    global Event *event = event_of(handle);
    if (atomic_load_explicit(&event->status, RELAXED) <= CL_COMPLETE) return vstore2(vload2(0, event->times), 0, value);
    if (!event->wanted_at) retain(handle);
    event->wanted_at = value;
}

// The body of the block by which the driver does that. Its literal is the address and the two times.
PLAIN void __store_times(const generic ulong *literal) {
    vstore2(vload2(0, literal + 1), 0, (global ulong *)literal[0]);
}

NAMED("_Z17get_default_queuev", global uint *, default_queue, void) { return __trefoil_mailbox()->default_queue; }
PLAIN global uint *__null_queue(void) { return 0; }
PLAIN Handle __null_event(void) { return 0; }

// Only a program that was built with -g is told why.
HELPER int outcome(int code) { return code == CLK_SUCCESS || __fact_debug() ? code : CLK_ENQUEUE_FAILURE; }

// Adds a record with `extra` bytes after its wait list.
HELPER int append(global Record *private *made, global uint *queue, uint block, uint waits,
                  const generic Handle *wait_list, generic Handle *returned, uint extra) {
    if (!queue) return CLK_INVALID_QUEUE;
    if ((waits == 0) != (wait_list == 0)) return CLK_INVALID_EVENT_WAIT_LIST;
    for (uint i = 0; i < waits; i++) {
        if (!is_valid(wait_list[i])) return CLK_INVALID_EVENT_WAIT_LIST;
    }
    Handle event = returned ? create() : 0;
    if (returned && !event) return CLK_EVENT_ALLOCATION_FAILURE;
    global Record *record = (global Record *)__claim_record(queue, sizeof(Record) + 8 * waits + (extra + 7 & -8));
    if (!record) {
        release(event);
        return CLK_DEVICE_QUEUE_FULL;
    }
    record->sender = __trefoil_launch_number();
    record->block = block;
    record->event = event;
    record->waits = waits;
    // The record holds a reference to each event that it names.
    for (uint i = 0; i < waits; i++) retain(record->lists[i] = wait_list[i]);
    retain(event);
    if (returned) *returned = event;
    *made = record;
    return CLK_SUCCESS;
}

NAMED("_Z14enqueue_marker9ocl_queuejPU3AS4K12ocl_clkeventPU3AS4S0_", int, marker, global uint *queue, uint waits,
      const generic Handle *wait_list, generic Handle *returned) {
    global Record *record;
    return outcome(append(&record, queue, MARKER, waits, wait_list, returned, 0));
}

HELPER bool is_valid_range(const private ndrange_t *range) {
    const global Mailbox *limits = __trefoil_mailbox();
    bool is_valid = range->workDimension - 1 < 3, has_group = range->localWorkSize[0] != 0;
    ulong items = 1;
    _Pragma("unroll") for (uint axis = 0; axis < 3; axis++) {
        if (axis >= range->workDimension) break;
        ulong size = range->globalWorkSize[axis], group = range->localWorkSize[axis];
        is_valid &= range->globalWorkOffset[axis] <= ULONG_MAX - size;
        if (!has_group) continue;
        is_valid &= group - 1 < limits->max_block[axis] && (!__fact_uniform_groups() || size % max(group, 1ul) == 0);
        items *= group;
    }
    return is_valid && (!has_group || items <= limits->max_block_items);
}

// The compiler turns every form of enqueue_kernel into this.
PLAIN int __enqueue_block(global uint *queue, const private ndrange_t *range, uint waits,
                          const generic Handle *wait_list, generic Handle *returned, uint block,
                          const generic uint *literal, uint literal_bytes, uint locals, const private ulong *sizes) {
    if (!is_valid_range(range)) return outcome(CLK_INVALID_NDRANGE);
    ulong local_bytes = 0;
    for (uint i = 0; i < locals; i++) {
        if (sizes[i] == 0) return outcome(CLK_INVALID_ARG_SIZE);
        local_bytes = add_sat(local_bytes + 15 & -16, min(sizes[i], (ulong)UINT_MAX));
    }
    if (local_bytes > __trefoil_mailbox()->local_bytes) return outcome(CLK_OUT_OF_RESOURCES);

    global Record *record;
    int code = append(&record, queue, block, waits, wait_list, returned, 8 * locals + literal_bytes);
    if (code != CLK_SUCCESS) return outcome(code);
    record->dimensions = range->workDimension;
    record->locals = locals;
    record->literal_bytes = literal_bytes;
    _Pragma("unroll") for (uint axis = 0; axis < 3; axis++) {
        record->offset[axis] = range->globalWorkOffset[axis];
        record->size[axis] = range->globalWorkSize[axis];
        record->group[axis] = range->localWorkSize[axis];
    }
    for (uint i = 0; i < locals; i++) record->lists[waits + i] = sizes[i];
    __builtin_memcpy(record->lists + waits + locals, literal, literal_bytes);
    return CLK_SUCCESS;
}

// No kernel has a limit of its own, so the queries do not look at the block.
#define BLOCK generic void *function, generic void *literal
PLAIN uint __get_kernel_work_group_size_impl(BLOCK) { return __trefoil_mailbox()->max_block_items; }
PLAIN uint __get_kernel_preferred_work_group_size_multiple_impl(BLOCK) { return __fact_sub_group_size(); }
PLAIN uint __get_kernel_max_sub_group_size_for_ndrange_impl(const private ndrange_t *range, BLOCK) {
    return __fact_sub_group_size();
}

// Without a local size, this is the most that the driver may choose.
PLAIN uint __get_kernel_sub_group_count_for_ndrange_impl(const private ndrange_t *range, BLOCK) {
    const private size_t *sizes = range->localWorkSize[0] ? range->localWorkSize : range->globalWorkSize;
    ulong items = 1;
    for (uint axis = 0; axis < min(range->workDimension, 3u); axis++) items = mad_sat(items, sizes[axis], 0ul);
    items = min(items, (ulong)__trefoil_mailbox()->max_block_items);
    return (items + __fact_sub_group_size() - 1) / __fact_sub_group_size();
}

BUILTIN ndrange_t ndrange_1D(size_t offset, size_t size, size_t group) {
    return (ndrange_t){1, {offset}, {size}, {group}};
}
BUILTIN ndrange_t ndrange_1D(size_t size, size_t group) { return ndrange_1D(0, size, group); }
BUILTIN ndrange_t ndrange_1D(size_t size) { return ndrange_1D(0, size, 0); }

#define ELEMENT(I, ARRAY) ARRAY[I]
#define ALL(N, ARRAY) {LANES(N, ELEMENT, ARRAY)}
#define RANGES(N)                                                                                           \
    BUILTIN ndrange_t ndrange_##N##D(const size_t offset[N], const size_t size[N], const size_t group[N]) { \
        return (ndrange_t){N, ALL(N, offset), ALL(N, size), ALL(N, group)};                                 \
    }                                                                                                       \
    BUILTIN ndrange_t ndrange_##N##D(const size_t size[N], const size_t group[N]) {                         \
        return (ndrange_t){N, {0}, ALL(N, size), ALL(N, group)};                                            \
    }                                                                                                       \
    BUILTIN ndrange_t ndrange_##N##D(const size_t size[N]) { return (ndrange_t){N, {0}, ALL(N, size), {0}}; }
RANGES(2)
RANGES(3)
