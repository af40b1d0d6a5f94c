//! A line of `/proc/modules`.

use symarc_model::AddressRange;

/// A line is `NAME SIZE USERS DEPENDENTS STATE ADDRESS`, and then its taints.
pub(super) fn parse_module(line: &str) -> Option<(&str, AddressRange)> {
    let fields = Vec::from_iter(line.split_whitespace());
    let [name, size, _, _, _, address, ..] = fields[..] else { return None };
    let low = u64::from_str_radix(address.strip_prefix("0x")?, 16).ok()?;
    Some((name, AddressRange { low, high: low.checked_add(size.parse().ok()?)? }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_of_proc_modules_gives_the_name_and_the_addresses() {
        let line = "libcrc32c 12288 1 xfs, Live 0xffffffffc0492000 (E)";
        let address = AddressRange { low: 0xffff_ffff_c049_2000, high: 0xffff_ffff_c049_5000 };
        assert_eq!(parse_module(line), Some(("libcrc32c", address)));
    }
}
