//! Gives the symbols of a binary that is known only by its build id.
