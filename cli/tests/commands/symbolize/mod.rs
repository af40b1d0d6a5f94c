//! `symarc symbolize`.

mod outputs;
mod peers;
