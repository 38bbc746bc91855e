"""What `ragmeter check` tries, one system to a module."""
