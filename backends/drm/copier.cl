// The kernel of `trefoil_pipe::copier`, for units of the type UNIT. It is compiled with the backend, so that a copy
// never waits for the compiler.

typedef struct {
    ulong address, row_pitch, slice_pitch;
} Side;

static global UNIT *locate(Side side, ulong unit, ulong row) {
    return (global UNIT *)(side.address + row * side.row_pitch + __builtin_amdgcn_workgroup_id_z() * side.slice_pitch) +
           unit;
}

__attribute__((reqd_work_group_size(GROUP_ITEMS, 1, 1)))
kernel void copy(Side from, Side to, ulong units_per_row, ulong rows, ulong row_shift) {
    uint item = __builtin_amdgcn_workitem_id_x(), shift = row_shift;
    uint unit = __builtin_amdgcn_workgroup_id_x() << shift | (item & ((1u << shift) - 1));
    uint row = __builtin_amdgcn_workgroup_id_y() * (GROUP_ITEMS >> shift) + (item >> shift);
    if (unit < units_per_row && row < rows)
        *locate(to, unit, row) = *locate(from, unit, row);
}
