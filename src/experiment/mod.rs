//! Experiments: teams work on tasks in several modes, and their results are scored and compared.

mod stats;
