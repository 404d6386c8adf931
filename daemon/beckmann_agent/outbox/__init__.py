"""Result files and their ticks."""
