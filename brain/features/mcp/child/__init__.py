"""What runs in the child process. Only these modules import the SDK."""
