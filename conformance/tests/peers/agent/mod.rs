//! A profiler that watches many processes for a long time.

mod judge;
mod perf;
mod samples;
