//! A profiler that watches many processes for a long time.
