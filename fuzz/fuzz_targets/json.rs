#![no_main]

symarc_fuzz::archive_target!();
