"""Learners, and what they leave once fitted: plain arrays that predict."""
