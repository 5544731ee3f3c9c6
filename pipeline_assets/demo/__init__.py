"""The offline tour: a small shop on loopback that breaks quietly, and the project that scrapes it."""
