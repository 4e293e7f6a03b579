"""Read-only files from folders and archives; finds homes; hashes."""
