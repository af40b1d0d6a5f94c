//! A build id as text.

use symarc_formats::ErrorKind;

use crate::Error;

/// The bytes of a build id that is written in hex, as `readelf -n` and `perf buildid-list` do. It also
/// takes Breakpad's debug id of 33 digits, whose last one, the age, becomes a byte.
///
/// ```
/// assert_eq!(symarc::parse_build_id("00Ff1a")?, [0x00, 0xff, 0x1a]);
/// assert!(symarc::parse_build_id("abc").is_err());
/// # Ok::<(), symarc::Error>(())
/// ```
pub fn parse_build_id(hex: &str) -> Result<Vec<u8>, Error> {
    let digits = match hex.split_at_checked(32) {
        Some((guid, age)) if age.len() == 1 => format!("{guid}0{age}"),
        _ => hex.to_owned(),
    };
    match hex::decode(digits) {
        Ok(bytes) if !bytes.is_empty() => Ok(bytes),
        _ => {
            let message = format_args!("expected a build id as pairs of hex digits, found `{hex}`");
            Err(Error::new(ErrorKind::Malformed, message))
        }
    }
}
