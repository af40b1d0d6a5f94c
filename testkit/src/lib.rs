//! Seeded archives with verdicts, for testing any reader of them.
