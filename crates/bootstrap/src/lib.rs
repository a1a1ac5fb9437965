//! Finding the other processes of a job.
