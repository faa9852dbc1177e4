"""What differs between compilers, systems and CPUs: vectors, memory and the CPU check."""
