"""From the names that users type to formats, environments and backbones."""
