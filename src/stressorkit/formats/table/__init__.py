"""The one reader of tables: notes, patients, scores and coded data, from files and from data frames."""
