//! Pipes.

use crate::*;

fn try_pipe(cl: &Cl, flags: cl_mem_flags, packet_bytes: u32, packets: u32) -> ClResult<Owned> {
    let handle = create!(clCreatePipe(cl.context(), flags, packet_bytes, packets, null()))?;
    Ok(Owned::new(handle, function!(clReleaseMemObject)))
}

pub fn pipe(cl: &Cl, packet_bytes: u32, packets: u32) -> Owned {
    try_pipe(cl, 0, packet_bytes, packets).unwrap()
}

#[test]
fn packets_keep_their_order_as_the_ring_wraps_and_a_full_or_empty_pipe_says_so() {
    let source = "typedef struct { char tag; short value[2]; } Packet;
        kernel void put(write_only pipe Packet p, global int *out, int first) {
            int count = 0;
            while (write_pipe(p, &(Packet){1, {2, first + count}}) == 0) count++;
            out[0] = count;
            out[1] = get_pipe_num_packets(p) + 100 * get_pipe_max_packets(p);
        }
        kernel void get(read_only pipe Packet p, global int *out) {
            Packet packet;
            for (int i = 0; i < out[0]; i++) out[1 + i] = read_pipe(p, &packet) == 0 ? packet.value[1] : -1;
        }";
    let cl = Cl::new();
    let (program, pipe) = (cl.build(source, CL3), pipe(&cl, 6, 5));
    let put = |first: i32| {
        let out = cl.zeros::<i32>(2);
        program.kernel("put").args(&[&pipe, &out, &first]).run(&[1]);
        out.read()
    };
    let get = |count: usize| {
        let out = cl.buffer(&vec![count as i32; count + 1]);
        program.kernel("get").args(&[&pipe, &out]).run(&[1]);
        out.read().split_off(1)
    };
    assert_eq!(put(10), [5, 505]);
    assert_eq!(get(4), [10, 11, 12, 13]);
    assert_eq!(put(20), [4, 505]);
    assert_eq!(get(6), [14, 20, 21, 22, 23, -1]);
}

#[test]
fn competing_reservations_fill_a_pipe_to_the_brim_with_whole_runs() {
    let source = "kernel void put(write_only pipe uint p) {
            uint id = get_global_id(0), count = id % 3 + 1;
            reserve_id_t run = id == 5 ? CLK_NULL_RESERVE_ID : reserve_write_pipe(p, count);
            if (!is_valid_reserve_id(run)) return;
            for (uint i = 0; i < count; i++) write_pipe(p, run, i, &(uint){4 * id + i});
            commit_write_pipe(p, run);
        }
        kernel void get(read_only pipe uint p, global uint *out) {
            reserve_id_t all = reserve_read_pipe(p, 2000);
            for (uint i = 0; i < 2000; i++) read_pipe(p, all, i, out + i);
            commit_read_pipe(p, all);
        }";
    let cl = Cl::new();
    let (program, pipe, out) = (cl.build(source, CL3), pipe(&cl, 4, 2000), cl.buffer(&[u32::MAX; 2000]));
    program.kernel("put").args(&[&pipe]).run(&[1 << 16]);
    program.kernel("get").args(&[&pipe, &out]).run(&[1]);
    let mut ids = std::collections::HashSet::from([5]);
    for run in out.read().chunk_by(|a, b| a / 4 == b / 4) {
        let id = run[0] / 4;
        assert!(id < 1 << 16 && ids.insert(id), "{run:?}");
        assert_eq!(run, Vec::from_iter(4 * id..=4 * id + id % 3));
    }
}

#[test]
fn groups_and_sub_groups_reserve_together() {
    let source = "kernel void put(write_only pipe long2 p) {
            reserve_id_t run = work_group_reserve_write_pipe(p, get_local_size(0));
            write_pipe(p, run, get_local_id(0), &(long2){0, get_global_id(0)});
            work_group_commit_write_pipe(p, run);
        }
        kernel void get(read_only pipe long2 p, global long2 *out) {
            local reserve_id_t runs[64];
            runs[get_sub_group_id()] = sub_group_reserve_read_pipe(p, get_sub_group_size());
            reserve_id_t run = runs[get_sub_group_id()];
            read_pipe(p, run, get_sub_group_local_id(), out + get_global_id(0));
            sub_group_commit_read_pipe(p, run);
        }";
    let cl = Cl::new();
    let (program, pipe, out) = (cl.build(source, CL3), pipe(&cl, 16, 700), cl.zeros::<[i64; 2]>(700));
    program.kernel("put").args(&[&pipe]).run_in_groups(&[700], &[100]);
    program.kernel("get").args(&[&pipe, &out]).run_in_groups(&[700], &[35]);
    let mut packets = out.read();
    packets.sort_unstable();
    assert_eq!(packets, (0..700).map(|id| [0, id]).collect::<Vec<_>>());
}

#[test]
fn the_api_describes_pipes_and_refuses_their_misuse() {
    let cl = Cl::new();
    let pipe = pipe(&cl, 12, 7);
    assert_eq!(info!(clGetPipeInfo(pipe.raw(), CL_PIPE_PACKET_SIZE)).value::<u32>(), 12);
    assert_eq!(info!(clGetPipeInfo(pipe.raw(), CL_PIPE_MAX_PACKETS)).value::<u32>(), 7);
    assert_eq!(info!(clGetMemObjectInfo(pipe.raw(), CL_MEM_TYPE)).value::<u32>(), CL_MEM_OBJECT_PIPE);

    let largest: u32 = cl.device_info(CL_DEVICE_PIPE_MAX_PACKET_SIZE).value();
    assert_eq!(try_pipe(&cl, CL_MEM_READ_ONLY, 4, 4).code(), CL_INVALID_VALUE);
    for (bytes, packets) in [(0, 4), (4, 0), (largest + 1, 4)] {
        assert_eq!(try_pipe(&cl, 0, bytes, packets).code(), CL_INVALID_PIPE_SIZE);
    }
    assert_eq!(try_pipe(&cl, 0, largest, u32::MAX).code(), CL_MEM_OBJECT_ALLOCATION_FAILURE);

    let kernel =
        cl.kernel_with("kernel void f(write_only pipe int p, global int *q) {}", "-cl-std=CL3.0 -cl-kernel-arg-info");
    assert_eq!(kernel.arg_info(0, CL_KERNEL_ARG_ACCESS_QUALIFIER).value::<u32>(), CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
    assert_eq!(kernel.try_arg(0, &cl.zeros::<i32>(1)).code(), CL_INVALID_MEM_OBJECT);
    assert_eq!(kernel.try_arg(1, &pipe).code(), CL_INVALID_MEM_OBJECT);
}
