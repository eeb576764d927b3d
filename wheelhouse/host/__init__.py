"""What wheelhouse uses of the machine that it runs on."""
