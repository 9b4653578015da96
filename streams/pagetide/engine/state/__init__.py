"""The stored state: its records, their encoding, and the decoders of earlier formats."""
