"""What the skills that read and write people's files share. Most of it runs in a worker."""
