"""The torch engine: any method and network, on any device. It is the reference for the other."""
