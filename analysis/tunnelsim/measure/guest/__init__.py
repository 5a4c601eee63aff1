"""The first and only process of the guest kernel. It uses the standard library alone, and names no tunnel program."""
