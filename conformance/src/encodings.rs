/// A text in UTF-16 with a byte-order mark. `unit` is `u16::to_le_bytes` or `u16::to_be_bytes`.
pub fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(unit).collect()
}
