"""Makes random AIR kernels that have no undefined behaviour and no races."""
