"""One tiny module per instruction set."""
