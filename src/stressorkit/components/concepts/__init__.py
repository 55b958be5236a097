"""Disorders, symptoms, substances and drugs, which are looked up rather than learned."""
