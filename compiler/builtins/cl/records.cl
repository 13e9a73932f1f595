// Room in a buffer of records, as printf and on-device queues fill. trefoil_protocol::printf describes its header.

// Returns the record with its size written, or NULL if it does not fit.
__attribute__((weak)) global uint *__claim_record(global uint *buffer, uint bytes) {
    global uint *claimed = buffer, *records = buffer + 2;
    uint room = buffer[1];
    // Calls stop adding once the buffer is full, so that the count cannot wrap around.
    if (__scoped_atomic_load_n(claimed, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE) >= room) return 0;
    uint start = atomic_add(claimed, bytes);
    if (start >= room) return 0;
    bool fits = bytes <= room - start;
    records[start / 4] = fits ? bytes : 0;
    return fits ? records + start / 4 : 0;
}
