//! The table of bases, row by row.
