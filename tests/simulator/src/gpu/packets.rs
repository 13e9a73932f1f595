//! The PM4 packets of a compute queue.

use std::time::Duration;

use rdna::Generation;

use super::hazards::Caches;
use super::memory::{Permission, span};
use super::{Ib, Result, Run, bit, field};
use crate::report::dump;
use crate::settings::SETTINGS;

const NOP: u32 = 0x10;
const SH_REGISTERS: u32 = 0xb000;
const UCONFIG_REGISTERS: u32 = 0x3_0000;
/// Mesa keeps below this from gfx11 on.
const MOST_DMA_BYTES: u32 = 32767;

struct Packet {
    opcode: u32,
    name: &'static str,
    /// The bits that each word of the body may have: those that exist and are simulated.
    words: &'static [u32],
    /// Whether the last word may repeat.
    open: bool,
    run: fn(&mut Run, &[u32]) -> Result,
}

const fn fixed(opcode: u32, name: &'static str, words: &'static [u32], run: fn(&mut Run, &[u32]) -> Result) -> Packet {
    Packet { opcode, name, words, open: false, run }
}

const fn open(opcode: u32, name: &'static str, words: &'static [u32], run: fn(&mut Run, &[u32]) -> Result) -> Packet {
    Packet { opcode, name, words, open: true, run }
}

const PACKETS: &[Packet] = &[
    fixed(0x15, "DISPATCH_DIRECT", &[!0; 4], |run, body| run.dispatch([body[0], body[1], body[2]], body[3])),
    fixed(0x16, "DISPATCH_INDIRECT", &[!3, !0, !0], dispatch_indirect),
    open(0x37, "WRITE_DATA", &[0x0610_0f00, !3, !0, !0], write_data),
    fixed(0x3c, "WAIT_REG_MEM", &[0x0600_0037, !3, !0, !0, !0, 0x8000_ffff], wait_for_memory),
    fixed(0x3f, "INDIRECT_BUFFER", &[!3, !0, 0x309f_ffff], chain),
    fixed(0x40, "COPY_DATA", &[0x0611_6f0f, !0, !0, !3, !0], copy_data),
    fixed(0x46, "EVENT_WRITE", &[0x0f3f], event_write),
    fixed(0x49, "RELEASE_MEM", &[0x47f0_ff3f, 0xe703_0000, !3, !0, !0, !0, !0], release),
    // Bit 31 of the first word, CP_SYNC, is the graphics queue's. A compute queue always waits.
    fixed(0x50, "DMA_DATA", &[0xe630_6000, !0, !0, !0, !0, 0xc3ff_ffff], dma),
    fixed(0x58, "ACQUIRE_MEM", &[0, !0, 0x00ff_ffff, 0, 0, 0xffff, 0x3_c3f1], acquire),
    open(0x76, "SET_SH_REG", &[0xffff, !0], |run, body| set_registers(run, SH_REGISTERS, body)),
    open(0x79, "SET_UCONFIG_REG", &[0xffff, !0], |run, body| set_registers(run, UCONFIG_REGISTERS, body)),
    open(0x9b, "SET_SH_REG_INDEX", &[0x3000_ffff, !0], set_indexed_registers),
    open(0xba, "SET_SH_REG_PAIRS", &[0xffff, !0], |run, body| set_pairs(run, SH_REGISTERS, body)),
    open(0xbe, "SET_UCONFIG_REG_PAIRS", &[0xffff, !0], |run, body| set_pairs(run, UCONFIG_REGISTERS, body)),
];

impl Run<'_> {
    /// Runs the packet at the start of `words`, and returns its length.
    pub(super) fn packet(&mut self, words: &[u32]) -> Result<usize> {
        let header = words[0];
        let (opcode, count) = (field(header, 8, 15), field(header, 16, 29) as usize);
        ensure!(field(header, 30, 31) == 3, "{header:#010x} is not the header of a type 3 packet");
        // Drivers set SHADER_TYPE and RESET_FILTER_CAM on either kind of queue.
        ensure!(header & 0xf9 == 0, "the header {header:#010x} is predicated or has reserved bits");
        let length = if (opcode, count) == (NOP, 0x3fff) { 1 } else { count + 2 };
        ensure!(
            length <= words.len(),
            "the packet {header:#010x} has {length} dwords, and the IB only {} more",
            words.len()
        );
        if opcode == NOP {
            return Ok(length);
        }
        let packet = PACKETS.iter().find(|packet| packet.opcode == opcode);
        let packet = packet.ok_or_else(|| format!("the opcode {opcode:#x} is unknown"))?;
        packet.run(self, &words[1..length]).map_err(|reason| format!("{}: {reason}", packet.name))?;
        Ok(length)
    }

    fn read(&self, address: u64, bytes: &mut [u8], through_l2: bool) -> Result {
        self.view.read(address, bytes, Permission::Read)?;
        self.processor.hazards.read(self.view, span(address, bytes.len() as u64), through_l2)
    }

    fn write(&mut self, address: u64, bytes: &[u8], through_l2: bool, confirmed: bool) -> Result {
        self.view.write(address, bytes)?;
        self.processor.hazards.write(self.view, span(address, bytes.len() as u64), through_l2, confirmed)
    }
}

impl Packet {
    fn run(&self, run: &mut Run, body: &[u32]) -> Result {
        dump(|| {
            let words = body.iter().filter(|_| !self.name.starts_with("SET_")).map(|word| format!(" {word:#x}"));
            format!("  {}{}\n", self.name, words.collect::<Vec<_>>().concat())
        });
        let needed = self.words.len();
        ensure!(
            body.len() == needed || (self.open && body.len() > needed),
            "its body has {} dwords, and needs {needed}",
            body.len()
        );
        for (index, (word, allowed)) in body.iter().zip(self.words).enumerate() {
            ensure!(
                word & !allowed == 0,
                "the bits {:#x} of dword {} are reserved or not simulated",
                word & !allowed,
                index + 1
            );
        }
        (self.run)(run, body)
    }
}

/// The first two words as one.
fn wide(words: &[u32]) -> u64 {
    u64::from(words[0]) | u64::from(words[1]) << 32
}

fn aligned(words: &[u32], alignment: usize) -> Result<u64> {
    ensure!(words[0] as usize % alignment == 0, "the address {:#x} is not a multiple of {alignment}", wide(words));
    Ok(wide(words))
}

fn set_registers(run: &mut Run, base: u32, body: &[u32]) -> Result {
    let mut values = (field(body[0], 0, 15)..).zip(&body[1..]);
    values.try_for_each(|(offset, &value)| {
        ensure!(base != SH_REGISTERS || offset < 0x400, "the offset {offset:#x} is past the shader registers");
        run.registers.set(base + 4 * offset, value)
    })
}

fn set_indexed_registers(run: &mut Run, body: &[u32]) -> Result {
    // 3 applies the kernel's mask of compute units, which has them all.
    ensure!(matches!(body[0] >> 28, 0 | 3), "the index {} is not simulated", body[0] >> 28);
    set_registers(run, SH_REGISTERS, body)
}

fn set_pairs(run: &mut Run, base: u32, body: &[u32]) -> Result {
    ensure!(run.processor.generation == Generation::Gfx12, "only gfx12 has it on a compute queue");
    ensure!(body.len() % 2 == 0, "its last register has no value");
    body.chunks(2).try_for_each(|pair| set_registers(run, base, pair))
}

fn dispatch_indirect(run: &mut Run, body: &[u32]) -> Result {
    let mut size = [0; 3];
    run.read(wide(body), bytemuck::cast_slice_mut(&mut size), true)?;
    run.dispatch(size, body[2])
}

fn chain(run: &mut Run, body: &[u32]) -> Result {
    ensure!(
        bit(body[2], 20) && bit(body[2], 23),
        "a compute queue's IB can only chain to another, with CHAIN and VALID"
    );
    run.next = Some(Ib::new(run.view, wide(body), field(body[2], 0, 19)));
    Ok(())
}

fn event_write(run: &mut Run, body: &[u32]) -> Result {
    const CS_PARTIAL_FLUSH: u32 = 0x407;
    ensure!(body[0] == CS_PARTIAL_FLUSH, "the event {:#x} is not CS_PARTIAL_FLUSH with the index 4", body[0]);
    run.processor.hazards.drain();
    Ok(())
}

fn acquire(run: &mut Run, body: &[u32]) -> Result {
    ensure!(body[1] == !0 && body[2] & 0xff == 0xff, "only flushes of all addresses are simulated");
    let control = body[6];
    let invalidate = [0, 7, 8, 9, 14].map(|index| bit(control, index));
    run.processor.hazards.flush(Caches { invalidate, write_back: bit(control, 15) });
    Ok(())
}

fn release(run: &mut Run, body: &[u32]) -> Result {
    let (event, selection) = (body[0], body[1]);
    // CACHE_FLUSH_TS, CACHE_FLUSH_AND_INV_TS_EVENT and BOTTOM_OF_PIPE_TS; CS_DONE.
    let known = matches!((field(event, 0, 5), field(event, 8, 11)), (0x04 | 0x14 | 0x28, 5) | (0x2f, 6));
    ensure!(known, "the event {:#x} with the index {} is not an end of work", field(event, 0, 5), field(event, 8, 11));
    ensure!(field(selection, 16, 17) <= 1, "its destination is not memory");
    ensure!(matches!(field(selection, 24, 26), 0 | 3), "it raises an interrupt that the kernel does not expect");
    let (value, length) = match field(selection, 29, 31) {
        0 => (0, 0),
        1 => (wide(&body[4..]), 4),
        2 => (wide(&body[4..]), 8),
        3 => (SETTINGS.chip.timestamp(), 8),
        other => return Err(format!("DATA_SEL {other} is not simulated")),
    };
    let address = aligned(&body[2..], length.max(1))?;
    run.view.write(address, &value.to_le_bytes()[..length])?;
    let invalidate = [false, bit(event, 30), bit(event, 14), bit(event, 15), bit(event, 20)];
    let flush = Caches { invalidate, write_back: bit(event, 21) };
    run.processor.hazards.release(flush, span(address, length as u64), value as u32);
    Ok(())
}

fn wait_for_memory(run: &mut Run, body: &[u32]) -> Result {
    let (function, address, reference, mask) = (field(body[0], 0, 2), wide(&body[1..]), body[3], body[4]);
    ensure!(field(body[0], 4, 5) == 1 && function < 7, "only comparisons of memory are simulated");
    let passes = |value: u32| {
        let order = (value & mask).cmp(&reference);
        [true, order.is_lt(), order.is_le(), order.is_eq(), order.is_ne(), order.is_ge(), order.is_gt()]
            [function as usize]
    };
    loop {
        let mut word = [0; 4];
        run.view.read(address, &mut word, Permission::Read)?;
        if passes(u32::from_le_bytes(word)) {
            run.processor.hazards.observe(span(address, 4).start, passes);
            return Ok(());
        }
        ensure!(!(run.stop)(), "stopped");
        std::thread::sleep(Duration::from_micros(100));
    }
}

fn check_destination(control: u32) -> Result {
    // Both of these go through the L2 where the processor does.
    ensure!(matches!(field(control, 8, 11), 2 | 5), "DST_SEL {} is not memory", field(control, 8, 11));
    Ok(())
}

fn write_data(run: &mut Run, body: &[u32]) -> Result {
    check_destination(body[0])?;
    run.write(wide(&body[1..]), bytemuck::cast_slice(&body[3..]), true, bit(body[0], 20))
}

fn copy_data(run: &mut Run, body: &[u32]) -> Result {
    let control = body[0];
    check_destination(control)?;
    let length = if bit(control, 16) { 8 } else { 4 };
    let mut bytes = [0; 8];
    match field(control, 0, 3) {
        1 | 2 => run.read(aligned(&body[1..], length)?, &mut bytes[..length], true)?,
        5 => bytes = wide(&body[1..]).to_le_bytes(),
        9 => bytes = SETTINGS.chip.timestamp().to_le_bytes(),
        other => return Err(format!("SRC_SEL {other} is not simulated")),
    }
    run.write(aligned(&body[3..], length)?, &bytes[..length], true, bit(control, 20))
}

fn dma(run: &mut Run, body: &[u32]) -> Result {
    const GDS: u32 = 1;
    /// As a source, the packet's own word. As a destination, nowhere.
    const NO_MEMORY: u32 = 2;
    const THROUGH_L2: u32 = 3;
    let (from, to, length) = (field(body[0], 29, 30), field(body[0], 20, 21), field(body[5], 0, 25));
    let (source, destination) = (wide(&body[1..]), wide(&body[3..]));
    ensure!(from != GDS && to != GDS, "GDS is not simulated");
    ensure!(length <= MOST_DMA_BYTES, "it moves {length} bytes, and the limit is {MOST_DMA_BYTES}");
    if to == NO_MEMORY {
        return run.view.check(source, length.into(), Permission::Read);
    }
    let mut bytes = vec![0; length as usize];
    if from == NO_MEMORY {
        ensure!((body[3] | length) % 4 == 0, "a fill of {length} bytes at {destination:#x} is not of whole dwords");
        bytes.chunks_mut(4).for_each(|word| word.copy_from_slice(&body[1].to_le_bytes()));
    } else {
        let overlap = (1..length.into()).contains(&source.abs_diff(destination));
        ensure!(!overlap, "the {length} bytes at {source:#x} and at {destination:#x} overlap");
        run.read(source, &mut bytes, from == THROUGH_L2)?;
    }
    run.write(destination, &bytes, to == THROUGH_L2, !bit(body[5], 31))
}
