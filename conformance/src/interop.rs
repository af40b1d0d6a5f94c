//! What must hold for any bytes that are read as another tool's symbol file.
