//! What is linked into a program, and how large it may be.
