"""The data that passes between the other packages. It imports nothing else of ours."""
