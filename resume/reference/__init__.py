"""The scripted `reference` backbone, which stands for a perfect writer and reader of notes."""
