"""The page on which a clinician reviews notes or patients, or settles two reviews."""
