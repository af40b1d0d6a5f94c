//! Reads the two sections of a binary that may have its unwinding tables.

use std::io::{self, Read, Seek, SeekFrom};

use object::elf::{ELFCOMPRESS_ZLIB, ELFCOMPRESS_ZSTD, FileHeader64, SHT_NOBITS};
use object::read::elf::{CompressionHeader, FileHeader, SectionHeader};
use object::{LittleEndian, ReadCache, ReadRef};
use symarc::extract::ReadAt;

const MAX_INFLATED_SIZE: u64 = 1 << 30;

#[derive(Default)]
pub(super) struct Section {
    pub(super) address: u64,
    pub(super) bytes: Vec<u8>,
}

/// `.eh_frame` and `.debug_frame`, either of which may be empty. `None` if the file is damaged, or is
/// only a debug file.
pub(super) fn read(file: &impl ReadAt) -> Option<[Section; 2]> {
    let data = &ReadCache::new(Seekable { file, position: 0 });
    let sections =
        FileHeader64::<LittleEndian>::parse(data).ok()?.sections(LittleEndian, data).ok()?;
    let read = |name: &[u8]| {
        let Some((_, section)) = sections.section_by_name(LittleEndian, name) else {
            return Some(Section::default());
        };
        let bytes = match section.compression(LittleEndian, data).ok()? {
            _ if section.sh_type(LittleEndian) == SHT_NOBITS => return None,
            None => section.data(LittleEndian, data).ok()?.to_vec(),
            Some((header, offset, size)) => {
                let packed = data.read_bytes_at(offset, size).ok()?;
                let decoder: Box<dyn Read> = match header.ch_type(LittleEndian) {
                    ELFCOMPRESS_ZLIB => Box::new(flate2::bufread::ZlibDecoder::new(packed)),
                    ELFCOMPRESS_ZSTD => Box::new(zstd::Decoder::with_buffer(packed).ok()?),
                    _ => return None,
                };
                let mut bytes = Vec::new();
                decoder.take(MAX_INFLATED_SIZE).read_to_end(&mut bytes).ok()?;
                bytes
            }
        };
        Some(Section { address: section.sh_addr(LittleEndian), bytes })
    };
    let both = [read(b".eh_frame")?, read(b".debug_frame")?];
    file.confirm().ok().map(|()| both)
}

/// A file as `object` reads it.
struct Seekable<'a, F> {
    file: &'a F,
    position: u64,
}

impl<F: ReadAt> Read for Seekable<'_, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.size().saturating_sub(self.position).min(buffer.len() as u64);
        self.file.read_at(self.position.min(self.file.size()), &mut buffer[..length as usize])?;
        self.position += length;
        Ok(length as usize)
    }
}

impl<F: ReadAt> Seek for Seekable<'_, F> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = match to {
            SeekFrom::Start(position) => position,
            SeekFrom::End(distance) => self.file.size().saturating_add_signed(distance),
            SeekFrom::Current(distance) => self.position.saturating_add_signed(distance),
        };
        Ok(self.position)
    }
}
