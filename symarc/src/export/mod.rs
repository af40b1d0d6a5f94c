//! Documents as flat tables.
