//! The small interface that a backend implements, and its plain types.
