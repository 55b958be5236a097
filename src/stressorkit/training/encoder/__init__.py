"""Fine-tuning the second tier. All but the targets and the heads needs the torch extra."""
