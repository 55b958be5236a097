"""The first tier: CRFs that give each token its probability of lying in a mention."""
