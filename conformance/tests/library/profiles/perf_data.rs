//! Writes perf's pipe format, for what no real recording shows at will.

use super::Function;

const USER: u16 = 2;
pub(super) const USER_MARK: u64 = -512_i64 as u64;
pub(super) const KERNEL_MARK: u64 = -128_i64 as u64;
/// IP, TID, TIME and CALLCHAIN.
const SAMPLE_TYPE: u64 = 0b10_0111;
const SAMPLE_ID_ALL: u64 = 1 << 18;

pub(super) struct PerfData(pub(super) Vec<u8>);

fn words(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn padded(text: &[u8]) -> Vec<u8> {
    [text, &[0; 8][text.len() % 8..]].concat()
}

/// A process's id, and the same as its first thread's.
fn task(pid: u32) -> u64 {
    u64::from(pid) << 32 | u64::from(pid)
}

impl PerfData {
    pub(super) fn new() -> Self {
        Self::with_attr(|_| {})
    }

    /// `edit` gets the words of the one event's `perf_event_attr`.
    pub(super) fn with_attr(edit: impl FnOnce(&mut [u64; 16])) -> Self {
        let mut attr = [0; 16];
        attr[..6].copy_from_slice(&[128 << 32 | 1, 0, 1000, SAMPLE_TYPE, 0, SAMPLE_ID_ALL]);
        edit(&mut attr);
        let mut data = Self([&b"PERFILE2"[..], &words(&[16])].concat());
        data.raw(64, 0, &words(&attr));
        data
    }

    pub(super) fn raw(&mut self, kind: u32, misc: u16, body: &[u8]) -> &mut Self {
        let size = body.len() as u16 + 8;
        self.0.extend(
            [&kind.to_le_bytes()[..], &misc.to_le_bytes(), &size.to_le_bytes(), body].concat(),
        );
        self
    }

    /// A record that ends with its process and its time.
    fn timed(
        &mut self,
        (kind, misc): (u32, u16),
        (time, pid): (u64, u32),
        body: &[&[u8]],
    ) -> &mut Self {
        self.raw(kind, misc, &[&body.concat()[..], &words(&[task(pid), time])].concat())
    }

    pub(super) fn name(&mut self, time: u64, pid: u32, name: &str, is_exec: bool) -> &mut Self {
        let misc = u16::from(is_exec) << 13;
        self.timed((3, misc), (time, pid), &[&words(&[task(pid)]), &padded(name.as_bytes())])
    }

    pub(super) fn fork(&mut self, time: u64, parent: u32, child: u32) -> &mut Self {
        let ids = u64::from(parent) << 32 | u64::from(child);
        self.timed((7, 0), (time, parent), &[&words(&[ids, ids, time])])
    }

    pub(super) fn exit(&mut self, time: u64, pid: u32) -> &mut Self {
        self.timed((4, 0), (time, pid), &[&words(&[task(pid), task(pid), time])])
    }

    /// Maps the page that has `function`, and gives the address that the function then has.
    pub(super) fn map(&mut self, time: u64, pid: u32, page: u64, function: &Function) -> u64 {
        let mut id = [&[function.build_id.len() as u8, 0, 0, 0], &function.build_id[..]].concat();
        id.resize(24, 0);
        self.mmap2(
            USER | 1 << 14,
            (time, pid),
            [page, function.file_offset & !0xfff],
            &id,
            &function.path,
        );
        page + (function.file_offset & 0xfff)
    }

    /// Maps a page of a file that is known by its inode, or of no file.
    pub(super) fn map_inode(
        &mut self,
        at: (u64, u32),
        place: [u64; 2],
        path: &str,
        inode: u64,
    ) -> &mut Self {
        self.mmap2(USER, at, place, &words(&[0, inode, 0]), path)
    }

    fn mmap2(
        &mut self,
        misc: u16,
        at: (u64, u32),
        [page, offset]: [u64; 2],
        id: &[u8],
        path: &str,
    ) -> &mut Self {
        let (place, read_and_execute) = (words(&[task(at.1), page, 0x1000, offset]), words(&[5]));
        self.timed((10, misc), at, &[&place, id, &read_and_execute, &padded(path.as_bytes())])
    }

    /// Lists the build of the file at a path, as perf does once it has recorded.
    pub(super) fn build_id(&mut self, path: &str, id: &[u8]) -> &mut Self {
        self.raw(
            67,
            USER,
            &[&[0xff; 4], id, &[0; 24][id.len()..], &padded(path.as_bytes())].concat(),
        )
    }

    /// Gives the recording this machine's host name.
    pub(super) fn made_here(&mut self) -> &mut Self {
        let name = padded(std::fs::read("/proc/sys/kernel/hostname").unwrap().trim_ascii_end());
        self.raw(
            80,
            0,
            &[&words(&[3]), &(name.len() as u32).to_le_bytes()[..], &name, &[0; 4]].concat(),
        )
    }

    pub(super) fn kernel_code(&mut self, time: u64, start: u64, name: &str) -> &mut Self {
        self.timed(
            (17, 0),
            (time, 0),
            &[&words(&[start, 1 << 32 | 0x100]), &padded(name.as_bytes())],
        )
    }

    pub(super) fn lost(&mut self, time: u64, count: u64) -> &mut Self {
        self.timed((2, 0), (time, 0), &[&words(&[0, count])])
    }

    pub(super) fn sample(&mut self, time: u64, pid: u32, address: u64) -> &mut Self {
        self.chain(time, pid, &[USER_MARK, address], &[])
    }

    /// `chain` starts with a mark, and `more` are the fields after it.
    pub(super) fn chain(&mut self, time: u64, pid: u32, chain: &[u64], more: &[u64]) -> &mut Self {
        let misc = if chain[0] == KERNEL_MARK { 1 } else { USER };
        self.raw(
            9,
            misc,
            &words(&[&[chain[1], task(pid), time, chain.len() as u64], chain, more].concat()),
        )
    }

    pub(super) fn end_round(&mut self) -> &mut Self {
        self.raw(68, 0, &[])
    }
}
