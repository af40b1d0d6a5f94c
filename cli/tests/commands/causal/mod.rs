//! All that the causal profiler saves, and the report on it.

mod files;
mod report;

const PROFILE: &str = "archives/causal-rocprofsys.json";
const LISTING: &str = "conformance/samples/causal/experiments-binary.txt";
