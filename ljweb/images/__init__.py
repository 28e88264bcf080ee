"""From a file or an array to one checked picture, and the things done to pictures."""
