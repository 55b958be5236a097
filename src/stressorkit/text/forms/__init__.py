"""Reading forms: which answer belongs to which label. Rules settle what is certain, and tell the models the rest."""
