"""What the support and the symmetries of a target force, whatever the activation."""
