//! Reads, writes, fills and maps, at the sizes and alignments at which they take different paths.

use trefoil_tests::*;

use crate::{ADD, Commands, Random, assert_same, with_each_memory};

#[test]
fn transfers_of_any_size_touch_only_their_bytes() {
    with_each_memory(|| {
        let (cl, mut random) = (Cl::new(), Random(1));
        let mut model: Vec<u8> = bytemuck::cast_slice(&random.words(6 << 20)).to_vec();
        let buffer = cl.buffer(&model);
        for size in [1, 3, 4097, 65_000, 1 << 20, (1 << 20) + 1, 5_000_003, 23 << 20] {
            let (start, data) = (random.below(model.len() - size), random.words(size.div_ceil(4)));
            let data = &bytemuck::cast_slice(&data)[..size];
            buffer.write(start, data);
            model[start..][..size].copy_from_slice(data);
            let (mut read, start) = (vec![0u8; size + 2], start.saturating_sub(1));
            let target = read[1..].as_mut_ptr().cast();
            enqueue!(clEnqueueReadBuffer(cl.queue(), buffer.raw(), CL_TRUE, start, size, target)).unwrap();
            assert!(read == [&[0], &model[start..][..size], &[0]].concat(), "{size} bytes at {start}");
        }
        assert!(buffer.read() == model);
    });
}

#[test]
fn fills_repeat_every_pattern_at_every_alignment() {
    with_each_memory(|| {
        let (cl, mut random) = (Cl::new(), Random(2));
        let mut model = vec![0u8; 5 << 20];
        let buffer = cl.buffer(&model);
        for length in (0..8).map(|shift| 1 << shift) {
            for bytes in [4_300_000, 70_000, 300, 5, 1] {
                let (start, size) = (length * random.below(9), bytes / length * length + length);
                let pattern: Vec<_> = (0..length).map(|_| random.next() as u8).collect();
                enqueue!(clEnqueueFillBuffer(cl.queue(), buffer.raw(), pattern.as_ptr().cast(), length, start, size))
                    .unwrap();
                model[start..][..size].copy_from_slice(&pattern.repeat(size / length));
            }
            assert!(buffer.read() == model, "the pattern has {length} bytes");
        }
    });
}

#[test]
fn large_rectangles_move_row_by_row() {
    with_each_memory(|| {
        let (cl, mut random) = (Cl::new(), Random(3));
        let (region, origin, zero) = ([701, 500, 13], [3, 2, 1], [0; 3]);
        let (row, slice) = (800, 800 * 510);
        let data: Vec<u8> = (0..region.iter().product()).map(|_| random.next() as u8).collect();
        let (buffer, mut model) = (cl.zeros::<u8>(14 * slice), vec![0; 14 * slice]);
        for (index, line) in data.chunks(region[0]).enumerate() {
            let (y, z) = (index % region[1] + origin[1], index / region[1] + origin[2]);
            model[z * slice + y * row + origin[0]..][..region[0]].copy_from_slice(line);
        }
        let ([origin, zero, region], queue) = ([&origin, &zero, &region].map(|it| it.as_ptr()), cl.queue());
        let (raw, source, mut back) = (buffer.raw(), data.as_ptr().cast(), vec![0u8; data.len()]);
        enqueue!(clEnqueueWriteBufferRect(queue, raw, CL_FALSE, origin, zero, region, row, slice, 0, 0, source))
            .unwrap();
        let target = back.as_mut_ptr().cast();
        enqueue!(clEnqueueReadBufferRect(queue, raw, CL_FALSE, origin, zero, region, row, slice, 0, 0, target))
            .unwrap();
        assert!(buffer.read() == model && back == data);
    });
}

#[test]
fn rectangles_are_copied_at_every_width_and_alignment() {
    with_each_memory(|| {
        let (cl, mut random) = (Cl::new(), Random(4));
        let data: Vec<u8> = bytemuck::cast_slice(&random.words(1 << 19)).to_vec();
        let (from, to, mut model) = (cl.buffer(&data), cl.zeros::<u8>(data.len()), vec![0; data.len()]);
        for unit in [1, 4, 16] {
            for [units, rows, slices] in [[1, 700, 2], [3, 9, 5], [257, 6, 3], [100_001, 1, 1]] {
                let region = [unit * units, rows, slices];
                let [(source, source_row), (target, target_row)] =
                    [0, 1].map(|_| ([unit * random.below(5), 0, 0], region[0] + unit * (5 + random.below(3))));
                let (source_slice, target_slice) = (source_row * rows, target_row * (rows + usize::from(slices > 1)));
                for (y, z) in (0..slices).flat_map(|z| (0..rows).map(move |y| (y, z))) {
                    let line = &data[source[0] + y * source_row + z * source_slice..][..region[0]];
                    model[target[0] + y * target_row + z * target_slice..][..region[0]].copy_from_slice(line);
                }
                let [source, target, size] = [&source, &target, &region].map(|it| it.as_ptr());
                let (queue, from, raw) = (cl.queue(), from.raw(), to.raw());
                enqueue!(clEnqueueCopyBufferRect(
                    queue,
                    from,
                    raw,
                    source,
                    target,
                    size,
                    source_row,
                    source_slice,
                    target_row,
                    target_slice
                ))
                .unwrap();
                assert!(to.read() == model, "the region is {region:?}");
            }
        }
    });
}

#[test]
fn a_mapped_buffer_serves_as_the_hosts_side_of_transfers() {
    with_each_memory(|| {
        let cl = Cl::new();
        for count in [64, 1 << 19] {
            let (pinned, buffer) = (cl.buffer_with(CL_MEM_ALLOC_HOST_PTR, &vec![1u32; count]), cl.zeros::<u32>(count));
            let (mapped, kernel) = (cl.map(&pinned, CL_MAP_READ | CL_MAP_WRITE, 0, count, &[]), cl.kernel(ADD));
            kernel.args(&[&buffer, &2]);
            for _ in 0..10 {
                cl.start_write(&buffer, 0, mapped, &[]);
                kernel.run(&[count]);
                cl.start_read(&buffer, 0, mapped, &[]);
            }
            cl.unmap(&pinned, mapped);
            assert_same(&pinned.read(), &vec![21; count], "the mapped buffer");
        }
    });
}

#[test]
fn the_applications_memory_shows_a_kernels_writes_once_mapped() {
    with_each_memory(|| {
        let cl = Cl::new();
        let mut memory = vec![1u32; 3000];
        let aligned = memory.as_ptr().align_offset(4096);
        for start in [aligned, aligned + 32, aligned + 1] {
            let host = &mut memory[start..][..1000];
            let wanted: Vec<_> = host.iter().map(|word| word + 5).collect();
            let buffer = create!(clCreateBuffer(cl.context(), CL_MEM_USE_HOST_PTR, 4000, host.as_mut_ptr().cast()));
            let buffer = cl.adopt_buffer::<u32>(buffer.unwrap());
            cl.kernel(ADD).args(&[&buffer, &5]).run(&[1000]);
            let mapped = cl.map(&buffer, CL_MAP_READ, 0, 1000, &[]);
            assert_eq!(mapped.as_ptr(), host.as_ptr());
            assert_same(mapped, &wanted, "the map");
            cl.unmap(&buffer, mapped).wait();
        }
    });
}

/// It is past 4 GiB where the device allows that. Only its ends are touched.
#[test]
fn the_far_end_of_the_largest_buffer_is_reached() {
    with_each_memory(|| {
        let cl = Cl::new();
        let words = cl.device_info(CL_DEVICE_MAX_MEM_ALLOC_SIZE).value::<usize>().min(5 << 30) / 128 * 32;
        let buffer = cl.adopt_buffer::<u32>(create!(clCreateBuffer(cl.context(), 0, 4 * words, null_mut())).unwrap());
        let (last, mut read) = (words - 64, [0; 64]);
        cl.start_fill(&buffer, last, 64, &[1], &[]);
        buffer.write(last, &[2]);
        let kernel = cl.kernel(ADD);
        kernel.args(&[&buffer, &10]).launch(Range { global: &[64], offset: &[last], ..Range::NONE });
        kernel.arg(0, &buffer.part(last + 32..words)).run(&[32]);
        enqueue!(clEnqueueCopyBuffer(cl.queue(), buffer.raw(), buffer.raw(), 4 * last, 0, 256)).unwrap();
        cl.start_read(&buffer, 0, &mut read, &[]).wait();
        assert_eq!(read[..], [&[12][..], &[11; 31], &[21; 32]].concat());
    });
}
