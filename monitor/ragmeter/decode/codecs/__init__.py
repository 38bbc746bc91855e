"""One module for each format or envelope. A module that is added here needs no other edit."""
