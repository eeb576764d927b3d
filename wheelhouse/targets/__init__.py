"""The machines that wheelhouse resolves for."""
