"""What gpner keeps on disk: atomic writes, model folders and checkpoints."""
