//! The C interface of symarc. `include/symarc.h` is generated from this crate, and states the
//! rules for pointers, ownership and threads that every function here relies on.

#![expect(unsafe_code, reason = "is called from C")]
#![expect(non_camel_case_types, reason = "the types carry their C names")]
#![expect(unreachable_pub, reason = "cbindgen declares only what is `pub`; no Rust code uses it")]

mod agent;
mod answer;
mod answers;
mod convert;
mod counters;
mod index;
mod options;
mod pointers;
mod process;
mod status;
mod text;
mod text_set;
mod version;
